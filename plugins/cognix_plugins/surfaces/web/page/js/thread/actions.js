// Confirmations, permission requests and plans, drawn from the stored action alone.

import { on } from "../core/bus.js";
import { announce, attempt, button, onEnter, showMeButton } from "../core/controls.js";
import { h, painter, write } from "../core/dom.js";
import { drafted, keepDraft } from "../core/drafts.js";
import { moment } from "../core/format.js";
import { isEdits } from "../core/state.js";
import { diffWords, titleWords } from "./calls.js";
import { actions, card, following } from "./card.js";
import { argumentsOf, exactCall, noteOf, titleOf } from "./change.js";
import { confirm, deny, stop } from "./decisions.js";
import { diffView, textOf } from "./diff.js";
import { leftOut } from "./left-out.js";
import { countsOf, progressOf, stepsOf } from "./plan.js";
import { receipt } from "./receipt.js";

const LONGEST_REASON = 1000;

/** With `open`, a receipt is open until the owner closes it. */
export function actionCard(action, { open = false } = {}) {
  const draw = action.state === "pending" ? confirmation : action.buttons.stop ? running : receipt;
  const node = draw(action, open);
  node.dataset.action = action.id;
  node.classList.toggle("edits", isEdits(action));
  return node;
}

/**
 * Gives the function that keeps a card in `list` for each of some actions. When one goes, the focus
 * never passes to another: `onFocusLost` says where it goes.
 */
export function cardKeeper(list, onFocusLost, { silent = false } = {}) {
  const cards = new Map();
  return (wanted, { open = false } = {}) => {
    for (const [id, { node }] of cards) {
      if (wanted.some((action) => action.id === id)) continue;
      if (node.contains(document.activeElement)) queueMicrotask(onFocusLost);
      node.remove();
      cards.delete(id);
    }
    for (const action of wanted) {
      if (!cards.has(action.id)) {
        const node = list.appendChild(h("div"));
        cards.set(action.id, { node, paint: painter(node, (it) => actionCard(it, { open })) });
        if (action.state === "pending" && !silent)
          announce(`Cognix needs you to decide: ${titleWords(action)}`);
      }
      cards.get(action.id).paint(action);
    }
  };
}

function confirmation(action) {
  const isPlan = action.steps.length > 0;
  const { field, buttons } = denial(action);
  const startsAgent = action.call.tool === "agent_set" && action.call.arguments.action === "create";
  const diff = diffWords(action);
  const change = startsAgent ? h("p.plain.brief", textOf(diff)) : diffView(diff);
  return card(
    {
      tone: "ask",
      symbol: "shield",
      label: action.headline,
      aside: action.expires_at && `Expires ${moment(action.expires_at)}`,
    },
    (!isPlan || isEdits(action) || action.undoes) && h("p.card-title", titleOf(action)),
    isPlan ? [countsOf(action), stepsOf(action)] : action.diff && change,
    !isEdits(action) && [argumentsOf(action), exactCall(action)],
    noteOf(action),
    actions(
      confirmButton(action),
      Object.entries(action.options).map(([name, label]) =>
        button(label, () => confirm(action, [], name)),
      ),
      buttons,
      action.link && showMeButton(action.link),
    ),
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

/** It leaves out what its label counted. An Undo takes back more than the steps that it lists. */
function confirmButton(action) {
  const total = action.steps.length;
  const isOpen = (step) => step?.state === "pending";
  let skip = [];
  const node = button(action.buttons.confirm, () => confirm(action, skip), { look: "primary" });
  const show = () => {
    skip = leftOut(action.id).filter((position) => isOpen(action.steps[position]));
    const included = action.steps.filter(isOpen).length - skip.length;
    const [chosen, all] = [included, total].map((it) => it.toLocaleString());
    const amount = included < total ? `${chosen} of ${all}` : total > 1 ? `all ${all}` : all;
    const ofUndo = skip.length ? `, with ${skip.length.toLocaleString()} left out` : "";
    write(node, action.buttons.confirm + (action.undoes ? ofUndo : ` ${amount}`));
    node.disabled = included === 0;
  };
  if (!total) return node;
  show();
  return following(action, "left-out", show, node);
}

function denial(action) {
  const label = `Why not? Enter or ${action.buttons.deny} sends it`;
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
