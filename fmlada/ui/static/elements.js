// Text is only ever set as text, so a name from a file cannot become markup.
export function add(parent, tag, className = "", properties = {}) {
  return parent.appendChild(Object.assign(document.createElement(tag), { className }, properties));
}

// Returns a function that sets the help's text.
export function addHelp(parent) {
  const mark = add(parent, "span", "fm-help", { textContent: "?", tabIndex: 0, role: "note" });
  const tip = add(mark, "span", "fm-tip", { ariaHidden: "true" });
  return (text) => {
    if (tip.textContent !== text) mark.ariaLabel = tip.textContent = text;
  };
}

export function setText(element, text) {
  if (element.textContent !== text) element.textContent = text;
}
