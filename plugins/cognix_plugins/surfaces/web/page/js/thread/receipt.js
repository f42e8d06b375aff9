// An action that has been decided: one line with its Undo, until the owner opens it.

import { whilePublished } from "../core/artifacts.js";
import { emit } from "../core/bus.js";
import { askAboutErrorButton, button, showMeButton } from "../core/controls.js";
import { fill, h } from "../core/dom.js";
import { moment } from "../core/format.js";
import { icon } from "../core/icons.js";
import { isEdits } from "../core/state.js";
import { worded } from "../core/words.js";
import { diffWords, isAboutAWatch, withoutAdvice } from "./calls.js";
import { actions } from "./card.js";
import { exactCall, titleOf } from "./change.js";
import { undo } from "./decisions.js";
import { diffView, gistOf } from "./diff.js";
import { countsOf, stepsOf } from "./plan.js";

/** A receipt's tone and icon, by its state. Its word is the card's headline. */
const LOOKS = {
  running: ["plain", "clock"],
  applied: ["good", "check"],
  undone: ["plain", "undo"],
  denied: ["plain", "ban"],
  cancelled: ["plain", "ban"],
  expired: ["plain", "clock"],
  stale: ["amber", "alert"],
  refused: ["amber", "ban"],
  failed: ["bad", "alert"],
  unknown: ["bad", "question"],
};
const NOT_YET_DONE = { Allowed: ["plain", "shield"], Accepted: ["plain", "clock"] };
const RAN = ["applied", "undone"];

/** Whether the owner last opened or closed each. */
const opened = new Map();

export function receipt(action, isOpenAtFirst) {
  const { id, buttons, reason, undo_card: undoCard } = action;
  const look = NOT_YET_DONE[action.verdict?.split(",")[0]] ?? LOOKS[action.state];
  const [tone, symbol] = look ?? LOOKS.unknown;
  const isTrouble = tone === "amber" || tone === "bad";
  const saysEnough = action.thing || action.steps.length || isAboutAWatch(action);
  const change = !saysEnough && gistOf(diffWords(action));
  const isQuoted = action.agent || action.state === "denied"; // a command's words, or the owner's
  const why = () => (isQuoted ? reason : worded(withoutAdvice(reason)));
  const body = h(".receipt-body");
  const head = h(
    "button.receipt-head",
    { type: "button", onclick: toggle, "data-meaning": "receipt" },
    icon(symbol),
    h("span.card-label", action.headline),
    h("span.gist", titleOf(action, { linked: false }), change && h("code.change", change)),
    h("span.time", moment(action.created_at)),
    icon("next"),
  );

  // What went wrong, and what Undo cannot take back, are never folded away.
  const hasEdited = isEdits(action) && action.steps.some((it) => RAN.includes(it.state));
  const outcome = (isOpen) => [
    reason && (isOpen || isTrouble || tone === "good") && h(isOpen ? "p" : "p.clamped", why()),
    hasEdited && action.note && h("p.quiet", action.note),
    undoCard && h("p.caution", "Undo waits for your decision on a card of its own."),
    actions(
      action.link && (isOpen || isTrouble) && showMeButton(action.link),
      tone === "bad" && askAboutErrorButton(`${action.title}: ${reason}`),
    ),
  ];

  function toggle() {
    choose(head.ariaExpanded !== "true");
  }

  function choose(isOpen) {
    opened.set(id, isOpen);
    open(isOpen);
  }

  function open(isOpen) {
    head.ariaExpanded = String(isOpen);
    fill(body, isOpen && details(action, tone === "good"), outcome(isOpen));
  }

  open(opened.get(id) ?? isOpenAtFirst);
  return h(
    `section.card.receipt.${tone}`,
    { role: "group", "aria-label": action.headline, tabindex: -1, onled: () => choose(true) },
    h(
      ".receipt-line",
      head,
      buttons.undo && whilePublished(action.link, undoButton(action)),
      undoCard && button("Go to its card", () => emit("lead", undoCard)),
    ),
    body,
  );
}

const undoButton = (action) => button(action.buttons.undo, () => undo(action), { symbol: "undo" });

function details(action, applied) {
  const diff = diffWords(action);
  return [
    action.steps.length
      ? [countsOf(action), stepsOf(action)]
      : [h("p.card-title", titleOf(action)), diff && diffView(diff, { applied })],
    !isEdits(action) && exactCall(action),
    h("p.quiet.small", `${moment(action.created_at)}, ${action.by}`),
  ];
}
