// Sends what the owner has decided about an action.

import { get, getPage, post, route } from "../core/api.js";
import { emit } from "../core/bus.js";
import { openOwnWindowAt, toast } from "../core/controls.js";
import { door, place } from "../core/place.js";
import { inPlainSight } from "../core/sight.js";
import { titleWords } from "./calls.js";

export async function confirm(action, skip, option) {
  const choice = option ? { option } : skip.length ? { skip } : {};
  if (inPlainSight()) return consent(action, "confirm", choice);
  // That window has storage of its own, so the address carries what was left out.
  openOwnWindowAt(`thread?action=${action.id}&skip=${skip.join(",")}`);
  toast("Confirm it in Cognix's own window, where no other page can cover the card.");
}

export const deny = ({ id }, reason) => post(route`/actions/${id}/deny`, reason ? { reason } : {});

export const stop = ({ id }) => post(route`/actions/${id}/stop`);

/** An Undo that would delete something raises a card of its own. `only` names steps of a plan. */
export async function undo(action, only) {
  if (!inPlainSight()) {
    openOwnWindowAt(`thread?action=${action.id}`);
    toast("Undo it in Cognix's own window, where no other page can cover the receipt.");
    return;
  }
  await consent(action, "undo", only ? { only } : {});
  const { undo_card: undoCard } = await get(route`/actions/${action.id}`);
  if (undoCard) emit("lead", undoCard);
}

/** What `/undo` means: the action with this id, or else the last change. */
export async function changeToUndo(id) {
  if (id) return get(route`/actions/${id}`);
  for (let path = "/actions"; ;) {
    const { actions } = await getPage(path, 30);
    if (!actions.length) throw new Error("There is nothing to undo.");
    for (const action of actions.toReversed()) {
      if (action.can_undo || action.undo_card) return action;
      if (action.state === "applied" && action.class > 0 && !action.undoes)
        throw new Error(`The last change cannot be undone: ${titleWords(action)}`);
    }
    path = route`/actions?before=${actions[0].id}`;
  }
}

async function consent(action, decision, choice) {
  if (place === "daemon" && action.class > 1) {
    await (await door("confirm")).operation(operationOf(action, choice));
  } else {
    await post(route`/actions/${action.id}/${decision}`, choice);
  }
}

/**
 * The daemon's own dialog takes only an id, and is not known to take an underscore in it. Each step
 * or option that was chosen is a bit of the number at its end.
 */
function operationOf({ id, options }, choice) {
  const [kind, chosen = []] = Object.entries(choice)[0] ?? [];
  const positions = kind === "option" ? [Object.keys(options).indexOf(chosen)] : chosen;
  const bits = positions.reduce((sum, position) => sum | (1n << BigInt(position)), 0n);
  return id.replaceAll("_", "-") + (bits ? `-${kind}-${bits.toString(16)}` : "");
}
