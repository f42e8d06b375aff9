// The steps that the owner has left out of each plan that waits. All tabs share them.

import { emit, on } from "../core/bus.js";
import { inBrowser } from "../core/storage.js";

const keyOf = (id) => `skip.${id}`;

/** Their positions, in order. */
export const leftOut = (id) => inBrowser.get(keyOf(id)) ?? [];

export function leaveOut(id, positions, isOut = true) {
  const all = new Set(leftOut(id));
  for (const position of positions) all[isOut ? "add" : "delete"](position);
  inBrowser.set(keyOf(id), all.size ? [...all].sort((one, other) => one - other) : null);
  emit("left-out", { id });
}

on("action.changed", ({ id, state }) => state !== "pending" && inBrowser.set(keyOf(id), null));
addEventListener("storage", ({ key }) => {
  const id = key?.split(keyOf(""))[1];
  if (id) emit("left-out", { id });
});
