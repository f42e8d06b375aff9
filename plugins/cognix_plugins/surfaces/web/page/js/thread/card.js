// The frame that every card shares. Markdown has no way to draw one.

import { on } from "../core/bus.js";
import { h } from "../core/dom.js";
import { icon } from "../core/icons.js";

const followers = new WeakMap();

/** `tone` is "plain", "ask", "good", "amber" or "bad". */
export function card({ tone, symbol, label, aside }, ...content) {
  return h(
    `section.card.${tone}`,
    { role: "group", "aria-label": label, tabindex: -1 },
    h("header", icon(symbol), h("span.card-label", label), aside && h("span.time", aside)),
    content,
  );
}

/** Has a part of a card hear an event about its action, for as long as it is in the document. */
export function following(action, name, listener, node) {
  node.dataset.follows = `${name} ${action.id}`;
  followers.set(node, listener);
  return node;
}

for (const name of ["action.step", "left-out"]) {
  on(name, (event) => {
    const parts = document.querySelectorAll(`[data-follows="${name} ${CSS.escape(event.id)}"]`);
    for (const part of parts) followers.get(part)(event);
  });
}

export function actions(...buttons) {
  const shown = buttons.flat().filter(Boolean);
  return shown.length > 0 && h(".actions", shown);
}
