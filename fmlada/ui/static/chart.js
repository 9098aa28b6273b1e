import { add, addHelp, setText } from "./elements.js";
import { mount } from "./follow.js";

await new Promise((onload) => add(document.head, "script", "", { src: "fmlada/plotly.min.js", onload }));

const CONFIG = {
  displaylogo: false,
  showTips: false,
  modeBarButtons: [["toImage", "resetScale2d"]],
  toImageButtonOptions: { format: "svg", filename: "fmlada" },
};

class Chart {
  constructor(parent, data) {
    this.root = add(parent, "section", "fm-panel");
    const head = add(this.root, "header");
    this.title = add(head, "h3", "fm-title");
    addHelp(head, data.help);
    const views = add(head, "span", "fm-views");
    this.buttons = Object.entries(data.views).map(([value, textContent]) =>
      add(views, "button", "", { value, textContent, onclick: () => this.component.setTriggerValue("view", value) }),
    );
    this.subtitle = add(this.root, "div", "fm-subtitle");
    this.plot = add(this.root, "div", "fm-plot");
    const resized = new ResizeObserver(() => {
      if (this.plot.isConnected) return this.plot.data && Plotly.Plots.resize(this.plot);
      resized.disconnect();
      Plotly.purge(this.plot);
    });
    resized.observe(this.plot);
  }

  draw(data) {
    this.slow = data.slow;
    this.root.style.height = data.height;
    this.root.classList.remove("fm-stale");
    this.lag("");
    setText(this.title, data.title);
    setText(this.subtitle, data.subtitle);
    for (const button of this.buttons) button.ariaPressed = String(button.value === data.view);
    if (data.figure === this.figure) return;
    const first = !this.figure;
    this.figure = data.figure;
    Plotly.react(this.plot, { ...JSON.parse(data.figure), config: CONFIG });
    if (first && data.clickable) {
      this.plot.on("plotly_click", ({ points: [{ x, y }] }) => this.component.setTriggerValue("click", { x, y }));
    }
  }

  outdate() {
    if (this.slow) this.root.classList.add("fm-stale");
  }

  // Whether the answer to a move is "late", or will only come on "release".
  lag(how) {
    if (!this.slow && this.root.dataset.lag !== how) this.root.dataset.lag = how;
  }
}

export default mount(Chart);
