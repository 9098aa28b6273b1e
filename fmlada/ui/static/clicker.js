// On a page of steps, a presenter's clicker turns the page, whichever control was last used.

function turn(event) {
  const button = document.querySelector(`.st-key-turn_${CSS.escape(event.key)} button`);
  const inOpenMenu = event.target.matches?.("[role=combobox][aria-expanded=true]");
  if (!button || inOpenMenu || event.ctrlKey || event.metaKey || event.altKey) return;
  event.preventDefault();
  event.stopPropagation();
  button.click();
}

addEventListener("keydown", turn, { capture: true });

// A frame, such as the handout's, gets the keys once it has been clicked.
addEventListener("blur", () => setTimeout(() => document.activeElement.contentDocument?.addEventListener("keydown", turn)));
