const [PRINT_DPI, CSS_DPI] = [600, 96];

for (const figure of document.querySelectorAll("figure")) {
  const plot = figure.querySelector(".plot");
  const size = { filename: figure.id, width: Number(figure.dataset.width), height: Number(figure.dataset.height) };
  const { data, layout } = JSON.parse(figure.querySelector("script").textContent);
  const { stamp } = document.body.dataset;
  if (stamp) {
    // Inside the figure, so that a saved copy says so too.
    layout.title = { text: stamp, font: { size: 11 }, x: 1, xanchor: "right", y: 1, yanchor: "top", pad: { t: 3 } };
    layout.margin.t += 16;
  }
  const onPaper = structuredClone({ data, layout: { ...layout, paper_bgcolor: "white", font: { ...layout.font, family: "Arial" } } });
  Plotly.newPlot(plot, { data, layout, config: { responsive: true, displayModeBar: false } });
  for (const button of figure.querySelectorAll("button")) {
    const scale = button.value === "png" ? PRINT_DPI / CSS_DPI : 1;
    button.onclick = () => Plotly.downloadImage(onPaper, { ...size, format: button.value, scale });
  }
}

for (const table of document.querySelectorAll(".table")) {
  const button = table.querySelector("button");
  button.onclick = async () => {
    const { innerHTML, innerText } = table.querySelector(".wide");
    const flavours = Object.entries({ "text/html": innerHTML, "text/plain": innerText });
    try {
      await navigator.clipboard.write([new ClipboardItem(Object.fromEntries(flavours.map(([type, text]) => [type, new Blob([text], { type })])))]);
      button.textContent = "Copied";
    } catch {
      button.textContent = "The browser refused. Open tables.html in Word instead.";
    }
  };
}
