for (const figure of document.querySelectorAll("figure")) {
  const plot = figure.querySelector(".plot");
  const image = { format: "svg", filename: figure.id, width: null, height: null };
  Plotly.newPlot(plot, {
    ...JSON.parse(figure.querySelector("script").textContent),
    config: { responsive: true, displaylogo: false, modeBarButtons: [["toImage", "resetScale2d"]], toImageButtonOptions: image },
  });
  figure.querySelector("figcaption button").onclick = () => Plotly.downloadImage(plot, image);
}
