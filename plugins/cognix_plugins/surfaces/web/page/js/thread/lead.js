// Leads to a card or a receipt: shows it and gives it the focus. It never presses anything.

import { get, route } from "../core/api.js";
import { emit, on } from "../core/bus.js";
import { attempt } from "../core/controls.js";
import { keyed } from "../core/dom.js";
import { live } from "../core/live.js";
import { go, screenQuery } from "../core/navigation.js";
import { state } from "../core/state.js";
import { actionCard } from "./actions.js";
import { leaveOut } from "./left-out.js";
import { showAtSide, side } from "./side.js";

const DRAWING_MS = 5000;

export function followLeads() {
  on("lead", (id) => attempt(() => leadTo(id)));
  on("screen loaded", () => {
    const query = screenQuery();
    if (!state.loaded || !query.has("action")) return;
    leaveOut(query.get("action"), (query.get("skip")?.match(/\d+/g) ?? []).map(Number));
    go("thread", { replace: true });
    setTimeout(() => emit("lead", query.get("action"))); // once the thread is at its end
  });
}

/** A card that waits is about to be drawn. A receipt that is not drawn is further up the thread. */
async function leadTo(id) {
  const read = () => get(route`/actions/${id}`);
  side.close();
  if (!drawn(id) && (await read()).state !== "pending") {
    const draw = (action) => keyed(action, actionCard(action));
    showAtSide(
      "Receipt",
      live("action.changed", async () => draw(await read())),
    );
  }
  const until = performance.now() + DRAWING_MS;
  while (!drawn(id) && performance.now() < until) await new Promise(requestAnimationFrame);
  if (drawn(id)) point(drawn(id));
}

function drawn(id) {
  const cards = document.querySelectorAll(`[data-action="${CSS.escape(id)}"]`);
  return [...cards].find((each) => each.checkVisibility({ opacityProperty: true }));
}

function point(card) {
  emit("leaving-the-end");
  card.dispatchEvent(new Event("led"));
  card.toggleAttribute("data-led", true);
  card.addEventListener("blur", () => card.removeAttribute("data-led"), { once: true });
  card.focus({ preventScroll: true });
  const buttons = card.querySelector(":scope > :is(.actions, .receipt-line)");
  for (const part of [card, buttons]) part?.scrollIntoView({ block: "nearest" });
}
