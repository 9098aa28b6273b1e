// Text is only ever set as text, so a name from a file cannot become markup.
export function add(parent, tag, className = "", properties = {}) {
  return parent.appendChild(Object.assign(document.createElement(tag), { className }, properties));
}

export function addHelp(parent, text) {
  const mark = add(parent, "span", "fm-help", { textContent: "?", tabIndex: 0, role: "note", ariaLabel: text });
  add(mark, "span", "fm-tip", { textContent: text, ariaHidden: "true" });
}

export function setText(element, text) {
  if (element.textContent !== text) element.textContent = text;
}
