for (const figure of document.querySelectorAll("figure")) {
  const plot = figure.querySelector(".plot");
  const image = { format: "svg", filename: figure.id, width: null, height: null };
  const { data, layout } = JSON.parse(figure.querySelector("script").textContent);
  const { stamp } = document.body.dataset;
  if (stamp) {
    // Inside the figure, so that a saved copy says so too.
    layout.title = { text: stamp, font: { size: 11 }, x: 1, xanchor: "right", y: 1, yanchor: "top", pad: { t: 3 } };
    layout.margin.t += 16;
  }
  Plotly.newPlot(plot, {
    data,
    layout,
    config: { responsive: true, displaylogo: false, modeBarButtons: [["toImage", "resetScale2d"]], toImageButtonOptions: image },
  });
  figure.querySelector("figcaption button").onclick = () => Plotly.downloadImage(plot, image);
}
