// The context meter and the drift banner, with the two ways out that they share.

import { post } from "../core/api.js";
import { on } from "../core/bus.js";
import { announce, askAboutErrorButton, button, iconButton, popover } from "../core/controls.js";
import { h, painter, svg, write } from "../core/dom.js";
import { sentence } from "../core/format.js";
import { icon } from "../core/icons.js";
import { state } from "../core/state.js";

const CATEGORIES = ["messages", "tools", "memory", "skills", "free"];
const DRIFT = "Cognix may be losing the thread.";
const CHORES = { summarize: "Summarizing…", hand_off: "Preparing the hand-off…" };

export const summarize = () => post("/context/summarize");
export const handOff = () => post("/context/hand-off");

export function meter() {
  const ring = { cx: 12, cy: 12, r: 8, pathLength: 100 };
  const [arc, percent] = [svg("circle", { ...ring, class: "arc" }), h("span")];
  const dial = svg(
    "svg",
    { class: "icon dial", viewBox: "0 0 24 24", "aria-hidden": "true" },
    svg("circle", ring),
    arc,
  );
  const opener = h("button.button.ghost.meter", { type: "button", hidden: true }, dial, percent);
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

function breakdown({ usage, advice, chore, error, summarize: whyNot }) {
  const obstacle = whyNot !== advice && whyNot; // here the owner may go against the advice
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
    button(CHORES[chore] ?? "Summarize to free space", summarize, {
      "aria-disabled": obstacle && "true",
    }),
  ];
}

export function driftBanner() {
  const [first, more] = [h("div"), h(".drift-more", { hidden: true })];
  const toggle = iconButton("More ways out", "expand", () => expand(more.hidden));
  const node = h(
    "section.drift",
    { hidden: true, "aria-label": "Drift warning" },
    h(".drift-line", icon("alert"), h("p.grow", DRIFT), first, toggle),
    more,
  );
  let [refusal, seenError] = [null, null];

  function expand(open) {
    more.hidden = !open;
    toggle.ariaExpanded = String(open);
  }

  /** A way out that cannot help leads to its reason. */
  function wayOut(label, run, whyNot, look) {
    const press = async () => {
      if (whyNot) return expand(true);
      refusal = await run().then(
        () => null,
        (error) => error.message,
      );
      if (refusal) fail(refusal);
      update();
    };
    return button(label, press, {
      look: whyNot ? "unavailable" : look,
      title: whyNot,
      "aria-description": whyNot,
    });
  }

  function fail(reason) {
    expand(true);
    announce(reason);
  }

  const paintFirst = painter(first, (chore, whyNot) =>
    wayOut(CHORES[chore] ?? "Summarize", summarize, whyNot, "primary"),
  );
  const paintMore = painter(more, (problem, noSummary, noHandOff) => [
    problem && h(".spread", h("p.caution.grow", problem), askAboutErrorButton(problem)),
    h(
      "p",
      "Its last answers strayed from its instructions. ",
      noSummary ?? "Summarizing is the cheapest way out.",
    ),
    h(
      ".spread",
      h(
        "p.grow",
        noHandOff ?? "A hand-off writes down the state of the work, for a fresh session.",
      ),
      wayOut("Hand off", handOff, noHandOff, ""),
    ),
  ]);

  function update() {
    const { drifting, chore, error, summarize: noSummary, hand_off } = state.context;
    if (drifting && node.hidden) announce(`${DRIFT} You can summarize it, or hand off.`);
    node.hidden = !drifting;
    if (!drifting) return expand(false);
    if (error && error.at !== seenError) fail(error.reason);
    seenError = error?.at;
    paintFirst(chore, noSummary);
    paintMore(refusal ?? error?.reason, noSummary, hand_off);
  }

  expand(false);
  on("context", update);
  return node;
}
