// Confirmations, permission requests, receipts and refusals, drawn from the stored action alone.

import { get, post, route } from "../core/api.js";
import {
  askAboutErrorButton,
  button,
  openOwnWindow,
  showMeButton,
  toast,
} from "../core/controls.js";
import { h } from "../core/dom.js";
import { moment } from "../core/format.js";
import { icon } from "../core/icons.js";
import { door, place } from "../core/place.js";
import { inPlainSight } from "../core/sight.js";
import { actions, card } from "./card.js";
import { changesOf, diffView, isShort } from "./diff.js";

const LEAD_MS = 5000;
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
const ONLY_ALLOWED = ["plain", "shield"];

function confirmation(action) {
  return card(
    {
      tone: "ask",
      symbol: "shield",
      label: action.headline,
      aside: action.expires_at && `Expires ${moment(action.expires_at)}`,
    },
    h("p.card-title", action.title),
    action.diff && diffView(action.diff),
    h(
      "details.more",
      { open: !action.diff || Boolean(action.agent) },
      h("summary", "The exact call", icon("next")),
      exactCall(action),
    ),
    h(
      action.reversible ? "p.quiet" : "p.caution",
      !action.reversible && icon("alert"),
      action.note,
    ),
    actions(
      button(action.buttons.confirm, () => confirm(action), { look: "primary" }),
      button(action.buttons.deny, () => decide(action, "deny")),
    ),
  );
}

export function receipt(action) {
  const { buttons, diff, verdict, undo_card: undoCard } = action;
  const look = verdict === "Allowed" ? ONLY_ALLOWED : LOOKS[action.state];
  const [tone, symbol] = look ?? LOOKS.unknown;
  const applied = tone === "good";
  const excerpt = applied && [diff, changesOf(diff)].find(isShort);
  return card(
    { tone, symbol, label: action.headline, aside: moment(action.created_at) },
    h("p.card-title", action.title),
    action.reason && h("p", action.reason),
    excerpt && diffView(excerpt),
    h(
      "details.more",
      h("summary", action.by, icon("next")),
      diff && diff !== excerpt && diffView(diff, { applied }),
      exactCall(action),
    ),
    undoCard && h("p.caution", "Undo waits for your decision on a card of its own."),
    actions(
      buttons.undo && button(buttons.undo, () => undo(action), { symbol: "undo" }),
      undoCard && button("Go to its card", () => leadTo(undoCard)),
      action.link && showMeButton(action.link),
      tone === "bad" && askAboutErrorButton(`${action.title}: ${action.reason}`),
    ),
  );
}

export function actionCard(action) {
  const node = action.state === "pending" ? confirmation(action) : receipt(action);
  node.dataset.action = action.id;
  return node;
}

function exactCall({ call }) {
  return h("pre", `${call.tool} ${JSON.stringify(call.arguments, null, 2)}`);
}

async function confirm(action) {
  if (inPlainSight()) {
    await decide(action, "confirm");
  } else {
    openOwnWindow();
    toast("Confirm it in Cognix's own window, where no other page can cover the card.");
  }
}

/** An Undo that would delete something raises a card of its own. */
async function undo(action) {
  await decide(action, "undo");
  const { undo_card: undoCard } = await get(route`/actions/${action.id}`);
  if (undoCard) leadTo(undoCard);
}

/** Put the focus on a card, in the thread or in Activity, as soon as it is drawn. */
function leadTo(id, until = performance.now() + LEAD_MS) {
  const cards = document.querySelectorAll(`[data-action="${CSS.escape(id)}"]`);
  const found = [...cards].find((each) => each.checkVisibility());
  found?.focus({ preventScroll: true });
  found?.scrollIntoView({ block: "nearest" });
  if (!found && performance.now() < until) requestAnimationFrame(() => leadTo(id, until));
}

async function decide(action, decision) {
  if (place === "daemon" && action.class > 1 && decision !== "deny") {
    // The daemon's own dialog asks. It is not known to take an underscore in an id.
    await (await door("confirm")).operation(action.id.replaceAll("_", "-"));
  } else {
    await post(route`/actions/${action.id}/${decision}`);
  }
}
