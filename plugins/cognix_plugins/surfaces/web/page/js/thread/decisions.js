// Sends what the owner has decided about an action.

import { get, post, route } from "../core/api.js";
import { emit } from "../core/bus.js";
import { openOwnWindowAt, toast } from "../core/controls.js";
import { door, place } from "../core/place.js";
import { inPlainSight } from "../core/sight.js";

export async function confirm(action, skip) {
  if (inPlainSight()) return consent(action, "confirm", skip);
  // That window has storage of its own, so the address carries what was left out.
  openOwnWindowAt(`thread?action=${action.id}&skip=${skip.join(",")}`);
  toast("Confirm it in Cognix's own window, where no other page can cover the card.");
}

export const deny = ({ id }, reason) => post(route`/actions/${id}/deny`, reason ? { reason } : {});

export const stop = ({ id }) => post(route`/actions/${id}/stop`);

/** An Undo that would delete something raises a card of its own. */
export async function undo(action) {
  await consent(action, "undo", []);
  const { undo_card: undoCard } = await get(route`/actions/${action.id}`);
  if (undoCard) emit("lead", undoCard);
}

async function consent(action, decision, skip) {
  if (place === "daemon" && action.class > 1) {
    await (await door("confirm")).operation(operationOf(action, skip));
  } else {
    await post(route`/actions/${action.id}/${decision}`, skip.length ? { skip } : {});
  }
}

/**
 * The daemon's own dialog takes only an id, and is not known to take an underscore in it. Each step
 * that is left out is a bit of the number at its end.
 */
function operationOf({ id }, skip) {
  const bits = skip.reduce((sum, position) => sum | (1n << BigInt(position)), 0n);
  return id.replaceAll("_", "-") + (bits ? `-skip-${bits.toString(16)}` : "");
}
