// The ring in the composer: how full the context is, and with what.

import { on } from "../core/bus.js";
import { button, popover } from "../core/controls.js";
import { h, painter, svg, write } from "../core/dom.js";
import { sentence } from "../core/format.js";
import { state } from "../core/state.js";
import { CHORES, handOff, summarize } from "./chores.js";

const CATEGORIES = ["messages", "tools", "memory", "skills", "free"];

export function meter() {
  const ring = { cx: 12, cy: 12, r: 8, pathLength: 100 };
  const [arc, percent] = [svg("circle", { ...ring, class: "arc" }), h("span")];
  const dial = svg(
    "svg",
    { class: "icon dial", viewBox: "0 0 24 24", "aria-hidden": "true" },
    svg("circle", ring),
    arc,
  );
  const opener = h(
    "button.button.ghost.meter",
    { type: "button", hidden: true, "data-meaning": "context" },
    dial,
    percent,
  );
  const content = h(".stack.padded");
  const paint = painter(content, breakdown);
  on("context", () => {
    const { usage } = state.context;
    opener.hidden = !usage;
    if (!usage) return;
    const used = Math.round((100 * (usage.window - usage.free)) / usage.window);
    arc.setAttribute("stroke-dasharray", `${used} 100`);
    write(percent, `${used}%`);
    opener.ariaLabel = opener.title = `Context: ${used}% used`;
    paint(state.context);
  });
  return [opener, popover(opener, "Context", () => content)];
}

function breakdown({ usage, advice, chore, error, summarize: whyNot, hand_off: noHandOff }) {
  const obstacle = whyNot !== advice && whyNot; // here the owner may go against the advice
  const label = (name, words) => (chore === name ? CHORES[name] : words);
  const amount = (name) =>
    `${usage.estimated.includes(name) ? "≈ " : ""}${usage[name].toLocaleString()}`;
  const share = (name) => {
    const part = h(`span.share-${name}`);
    part.style.flexGrow = usage[name];
    return part;
  };
  return [
    h("p.spread", h("strong", "Context"), h("span.quiet", `${amount("window")} tokens`)),
    h(".shares", CATEGORIES.map(share)),
    CATEGORIES.map((name) =>
      h(
        "p.spread",
        h(`span.swatch.share-${name}`),
        h("span.grow", sentence(name)),
        h("span.quiet", amount(name)),
      ),
    ),
    usage.estimated.length > 0 && h("p.quiet.small", "≈ marks an estimate."),
    [advice, !chore && obstacle].map((words) => words && h("p.quiet.small", words)),
    error && h("p.caution", error.reason),
    button(label("summarize", "Summarize to free space"), summarize, {
      disabled: Boolean(obstacle),
    }),
    button(label("hand_off", "Hand off to a fresh session"), handOff, {
      disabled: Boolean(noHandOff),
      title: noHandOff,
    }),
  ];
}
