// The banner that warns that Cognix may be losing the thread.

import { on } from "../core/bus.js";
import { announce, askAboutErrorButton, button, iconButton } from "../core/controls.js";
import { h, painter } from "../core/dom.js";
import { icon } from "../core/icons.js";
import { state } from "../core/state.js";
import { CHORES, handOff, summarize } from "./chores.js";

const DRIFT = "Cognix may be losing the thread.";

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
