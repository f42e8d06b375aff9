// Confirmations, permission requests and plans, drawn from the stored action alone.

import { on } from "../core/bus.js";
import { attempt, button, onEnter, showMeButton } from "../core/controls.js";
import { h, write } from "../core/dom.js";
import { drafted, keepDraft } from "../core/drafts.js";
import { moment } from "../core/format.js";
import { actions, card, following } from "./card.js";
import { exactCall, noteOf, titleOf } from "./change.js";
import { confirm, deny, stop } from "./decisions.js";
import { diffView } from "./diff.js";
import { leftOut } from "./left-out.js";
import { countsOf, progressOf, stepsOf } from "./plan.js";
import { receipt } from "./receipt.js";

const LONGEST_REASON = 1000;

export function actionCard(action) {
  const draw = action.state === "pending" ? confirmation : action.buttons.stop ? running : receipt;
  const node = draw(action);
  node.dataset.action = action.id;
  return node;
}

function confirmation(action) {
  const isPlan = action.steps.length > 0;
  const { field, buttons } = denial(action);
  return card(
    {
      tone: "ask",
      symbol: "shield",
      label: action.headline,
      aside: action.expires_at && `Expires ${moment(action.expires_at)}`,
    },
    isPlan
      ? [countsOf(action), stepsOf(action)]
      : [h("p.card-title", titleOf(action)), action.diff && diffView(action.diff)],
    exactCall(action, { open: !action.diff || Boolean(action.agent) }),
    noteOf(action),
    actions(confirmButton(action), buttons, action.link && showMeButton(action.link)),
    field,
  );
}

/** A plan that runs, or is being undone. */
function running(action) {
  return card(
    { tone: "plain", symbol: "clock", label: action.headline },
    countsOf(action),
    stepsOf(action),
    actions(
      progressOf(action),
      button(action.buttons.stop, () => stop(action), { symbol: "stop" }),
    ),
  );
}

/** It leaves out what its label counted. */
function confirmButton(action) {
  const total = action.steps.length;
  let skip = [];
  const node = button(action.buttons.confirm, () => confirm(action, skip), { look: "primary" });
  const show = () => {
    skip = leftOut(action.id).filter((position) => position < total);
    const [chosen, all] = [total - skip.length, total].map((it) => it.toLocaleString());
    const amount = skip.length ? `${chosen} of ${all}` : total > 1 ? `all ${all}` : all;
    write(node, `${action.buttons.confirm} ${amount}`);
    node.disabled = skip.length === total;
  };
  if (!total) return node;
  show();
  return following(action, "left-out", show, node);
}

function denial(action) {
  const label = "Why not? Enter or Deny sends it";
  const field = drafted(
    `reason.${action.id}`,
    h("input.field", { placeholder: label, "aria-label": label, maxlength: LONGEST_REASON }),
  );
  const send = () => deny(action, field.value.trim());
  const ask = () => {
    [field.hidden, explain.hidden] = [false, true];
    field.focus();
  };
  const explain = button("Say why not…", ask, { look: "ghost" });
  [field.hidden, explain.hidden] = [!field.value, Boolean(field.value)];
  onEnter(field, () => attempt(send));
  return { field, buttons: [button(action.buttons.deny, send), explain] };
}

on("action.changed", ({ id, state }) => state !== "pending" && keepDraft(`reason.${id}`, null));
