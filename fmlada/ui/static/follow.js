// While a slider moves, the page's live parts are fetched directly, one request at a time and always for the
// newest position. When it comes to rest, the values are committed, and Streamlit reruns the whole page.

const KEYBOARD_REST_MS = 250;
const LATE_MS = 400; // Charts that are this far behind their slider are dimmed.
const PATIENCE_MS = 20000; // A commit unanswered for this long was lost with its session.

const widgets = new Map();
let page; // The hidden component: it holds the visitor's token, and commits.
let pending = {}; // Values that Streamlit has not confirmed yet.
let latest = 0; // Moves are numbered by their time.
let confirmed = 0;
let fetching = false;
let rest;

export default function (component) {
  page = component;
}

// Streamlit calls a component again whenever its data changes; the widget is built only once.
export function mount(Widget) {
  return (component) => {
    const { parentElement, data } = component;
    const built = parentElement.widget;
    const widget = (parentElement.widget ??= new Widget(parentElement, data));
    widget.component = component;
    widgets.set(data.key, widget);
    const current = data.move >= latest || Date.now() - latest > PATIENCE_MS;
    if (current) [pending, confirmed] = [{}, latest];
    if (current || !built) widget.draw(data);
  };
}

export function isPending(key) {
  return key in pending;
}

function lag(how) {
  if (confirmed < latest) widgets.forEach((widget) => widget.lag?.(how));
}

// The parts at the newest position; null if they must wait for the release, which also shows any error.
async function fetchParts() {
  const number = latest;
  const late = setTimeout(lag, LATE_MS, "late");
  try {
    const body = JSON.stringify({ token: page.data.token, values: pending });
    const response = await fetch("fmlada/follow", { method: "POST", body });
    return { number, parts: response.ok ? await response.json() : null };
  } catch {
    return { number, parts: null }; // Streamlit says that the server has gone.
  } finally {
    clearTimeout(late);
  }
}

// Resolves when the move is on screen, or has been left to a request already under way.
export async function move(key, value, outdates) {
  clearTimeout(rest);
  delete pending[key]; // The server applies them in order.
  pending[key] = String(value);
  latest = Math.max(Date.now(), latest + 1);
  if (outdates) widgets.forEach((widget) => widget.outdate?.());
  if (fetching || !page?.data.token) return;
  fetching = true;
  try {
    for (let next = fetchParts(); next; ) {
      const { number, parts } = await next;
      // The server solves the next position while this one is drawn.
      next = number < latest && confirmed < latest && fetchParts();
      lag(parts ? "" : "release");
      if (parts && number > confirmed) for (const data of parts) widgets.get(data.key)?.draw(data);
    }
  } finally {
    fetching = false;
  }
}

export function commit({ atOnce }) {
  clearTimeout(rest);
  const send = () => latest > confirmed && page.setStateValue("move", { values: { ...pending }, number: latest });
  if (atOnce) send();
  else rest = setTimeout(send, KEYBOARD_REST_MS);
}
