// The frame that every card shares. Markdown has no way to draw one.

import { h } from "../core/dom.js";
import { icon } from "../core/icons.js";

/** `tone` is "plain", "ask", "good", "amber" or "bad". */
export function card({ tone, symbol, label, aside }, ...content) {
  return h(
    `section.card.${tone}`,
    { role: "group", "aria-label": label, tabindex: -1 },
    h("header", icon(symbol), h("span.card-label", label), aside && h("span.time", aside)),
    content,
  );
}

export function actions(...buttons) {
  const shown = buttons.flat().filter(Boolean);
  return shown.length > 0 && h(".actions", shown);
}
