// Confirmations, permission requests, receipts and refusals, drawn from the stored action alone.

import { post, route } from "../core/api.js";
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
import { state } from "../core/state.js";
import { actions, card } from "./card.js";
import { diffView, isShort } from "./diff.js";

const OUTCOMES = {
  running: ["plain", "clock", "Running"],
  applied: ["good", "check", "Done"],
  undone: ["plain", "undo", "Undone"],
  denied: ["plain", "ban", "Denied, not run"],
  cancelled: ["plain", "ban", "Cancelled, not run"],
  expired: ["plain", "clock", "Expired, not run"],
  stale: ["amber", "alert", "Stale, not run"],
  refused: ["amber", "ban", "Refused, not run"],
  failed: ["bad", "alert", "Failed"],
  unknown: ["bad", "question", "Outcome unknown"],
};

function confirmation(action) {
  const agent = action.agent && (state.agents.get(action.agent)?.name ?? "An agent");
  return card(
    {
      tone: "ask",
      symbol: "shield",
      label: agent ? `${agent} asks for permission` : "Confirm this change",
      aside: action.expires_at && `Expires ${moment(action.expires_at)}`,
    },
    h("p.card-title", action.title),
    action.diff && diffView(action.diff),
    h(
      "details.more",
      { open: !action.diff || Boolean(agent) },
      h("summary", "The exact call", icon("next")),
      exactCall(action),
    ),
    actions(
      button(agent ? "Allow" : "Confirm", () => confirm(action), { look: "primary" }),
      button("Deny", () => decide(action, "deny")),
    ),
  );
}

export function receipt(action) {
  const [tone, symbol, label] = OUTCOMES[action.state] ?? OUTCOMES.unknown;
  const showsDiff = action.state === "applied" && isShort(action.diff);
  return card(
    { tone, symbol, label, aside: moment(action.created_at) },
    h("p.card-title", action.title),
    action.reason && h("p", action.reason),
    showsDiff && diffView(action.diff),
    h(
      "details.more",
      h("summary", action.by, icon("next")),
      action.diff && !showsDiff && diffView(action.diff),
      exactCall(action),
    ),
    actions(
      action.can_undo && button("Undo", () => decide(action, "undo"), { symbol: "undo" }),
      action.link && showMeButton(action.link),
      tone === "bad" && askAboutErrorButton(`${action.title}: ${action.reason}`),
    ),
  );
}

export const actionCard = (action) => (action.state === "pending" ? confirmation : receipt)(action);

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

async function decide(action, decision) {
  if (place === "daemon" && action.class > 1 && decision !== "deny") {
    // The daemon's own dialog asks. It is not known to take an underscore in an id.
    await (await door("confirm")).operation(action.id.replaceAll("_", "-"));
  } else {
    await post(route`/actions/${action.id}/${decision}`);
  }
}
