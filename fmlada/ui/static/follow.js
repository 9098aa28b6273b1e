// Keeps what is drawn in step with the page's settings.
//
// Every part, chart or slider, comes with the settings that it was made for. `refresh` draws those that match the
// wanted settings, and dims the rest. While a slider moves, the parts are fetched directly, one request at a time and
// always for the newest position. When it comes to rest, the move is committed, and Streamlit reruns the whole page.

import "./clicker.js";

const KEYBOARD_REST_MS = 250;
const LATE_MS = 400; // Charts may be this far behind a moving slider before they count as out of date.

const widgets = new Set();
const pending = new Map(); // For each slider, the value and number of a move that Streamlit has not confirmed yet.
let page; // The hidden component on every page: it holds the visitor's token and settings, and commits.
let wanted = {}; // The page's settings, with the pending moves.
let mover; // The slider that was moved last.
let latest = 0; // Moves are numbered.
let committed = 0;
let fetching = false;
let onRelease = false; // Whether the server will only solve this move when it is committed.
let rest;

export default function (component) {
  const [before, now] = [page?.data, component.data];
  page = component;
  for (const [key, { number }] of pending) if (number <= now.move) pending.delete(key);
  if (before && before.token !== now.token) {
    // The server has started again, and knows only the link.
    committed = 0;
    commit();
  } else if (before?.move === now.move && (before.page !== now.page || differing(before.settings, now.settings).length)) {
    // Something else has changed what was being replayed, such as the back button.
    if (mover?.stop()) pending.delete(mover.data.key);
  }
  want(expected());
  follow();
}

// Streamlit calls a component again whenever its data changes; the widget is built only once.
export function mount(Widget) {
  return (component) => {
    const { parentElement, data } = component;
    const widget = (parentElement.widget ??= new Widget(parentElement, data));
    widget.component = component;
    widgets.add(widget);
    if (!widget.data) widget.draw(data);
    refresh(widget);
  };
}

export function isPending(key) {
  return pending.has(key);
}

function pendingValues() {
  return Object.fromEntries([...pending].map(([key, { value }]) => [key, value]));
}

function expected() {
  return { ...page?.data.settings, ...pendingValues() };
}

function differing(one, other) {
  return Object.keys({ ...one, ...other }).filter((key) => one[key] !== other[key]);
}

// Some sliders, such as the iteration, change only the parts that follow them.
function changesResults(key) {
  return ![...widgets].some(({ data }) => data.key === key && data.outdates === false);
}

function refresh(widget, fetched = []) {
  const offers = [widget.component.data, ...fetched.filter(({ key }) => key === widget.data.key)];
  const fitting = offers.find((data) => data.pinned || !differing(data.settings, wanted).length);
  if (fitting) widget.draw(fitting);
  const changed = fitting ? [] : differing(widget.data.settings, wanted);
  widget.dim(widget.data.slow ? changed.some(changesResults) : changed.length > 0, onRelease && pending.size > 0);
}

function want(settings, fetched) {
  wanted = settings;
  for (const widget of widgets) if (!widget.root.isConnected) widgets.delete(widget);
  for (const widget of widgets) refresh(widget, fetched);
  // Streamlit's own text and tables were written for the page's settings. style.css dims them.
  const changed = differing(page.data.settings, wanted).filter(changesResults);
  document.body.classList.toggle("fm-old-results", changed.length > 0);
  document.body.classList.toggle("fm-old-study", changed.some((key) => page.data.simulation.includes(key)));
}

// The parts at the newest position; null if they must wait for the release, which also shows any error.
async function fetchParts() {
  const [number, asked] = [latest, page.data];
  const late = setTimeout(() => want(expected()), LATE_MS);
  try {
    const body = JSON.stringify({ token: asked.token, values: pendingValues() });
    const response = await fetch("fmlada/follow", { method: "POST", body });
    return { number, asked, parts: response.ok ? await response.json() : null };
  } catch {
    return { number, asked, parts: null }; // Streamlit says that the server has gone.
  } finally {
    clearTimeout(late);
  }
}

async function follow() {
  if (fetching || !page || !pending.size) return;
  fetching = true;
  try {
    for (let next = fetchParts(); next; ) {
      const { number, asked, parts } = await next;
      const overtaken = asked !== page.data;
      // The server solves the next position while this one is drawn.
      next = pending.size && (number < latest || overtaken) && fetchParts();
      onRelease = !parts;
      const fetched = (asked.page === page.data.page && parts) || [];
      want(fetched.length && pending.size && !overtaken ? fetched[0].settings : expected(), fetched);
    }
  } finally {
    fetching = false;
  }
}

// Resolves when the move is on screen, or has been left to a request already under way.
export function move(slider, value) {
  clearTimeout(rest);
  if (mover !== slider) mover?.stop();
  mover = slider;
  pending.delete(slider.data.key); // The server applies them in order.
  pending.set(slider.data.key, { value, number: ++latest });
  return follow();
}

export function commit() {
  clearTimeout(rest);
  if (!page || !pending.size || committed === latest) return;
  committed = latest;
  page.setStateValue("move", { token: page.data.token, values: pendingValues(), number: latest });
}

export function commitAtRest() {
  clearTimeout(rest);
  rest = setTimeout(commit, KEYBOARD_REST_MS);
}

// Another control must act on what is on screen, so the move or replay under way ends first.
function beforeAnotherControl({ target }) {
  if (!mover || mover.root.contains(target) || !target.closest?.("a, button, input")) return;
  mover.stop();
  commit();
}

for (const type of ["pointerdown", "focusin", "click"]) addEventListener(type, beforeAnotherControl, { capture: true });

// By the URL alone, the server cannot tell the back button from a browser that has not had the newest URL yet.
// Streamlit reruns on popstate, so this must come first. In Chromium, only the navigation's own event does.
let historySteps = 0;
function reportHistoryStep() {
  const url = Object.fromEntries(new URLSearchParams(location.search));
  const report = () => page?.setStateValue("history", { token: page.data.token, number: ++historySteps, url });
  // Reporting causes a second rerun, in which the menus still have their old values. So the link must win there too.
  setTimeout(report);
  report();
}
addEventListener("popstate", reportHistoryStep, { capture: true });
window.navigation?.addEventListener("currententrychange", ({ navigationType }) => {
  if (navigationType === "traverse") reportHistoryStep();
});
