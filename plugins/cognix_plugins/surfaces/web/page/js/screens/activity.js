// Every change that Cognix made or was refused, newest first.

import { getPage, route } from "../core/api.js";
import { emit } from "../core/bus.js";
import { button } from "../core/controls.js";
import { h, keyed } from "../core/dom.js";
import { live } from "../core/live.js";
import { actionCard } from "../thread/actions.js";
import { empty, select } from "./parts.js";

const PAGE = 30;
const OUTCOMES = {
  "": "Everything",
  pending: "Waiting for you",
  applied: "Done",
  undone: "Undone",
  failed: "Failed",
  unknown: "Outcome unknown",
  denied: "Denied",
  refused: "Refused",
  stale: "Stale",
  expired: "Expired",
  cancelled: "Cancelled",
};

export function activity() {
  const filter = Object.assign(select(OUTCOMES, ""), { ariaLabel: "Show" });
  let wanted = PAGE;

  function show(amount) {
    wanted = amount;
    emit("activity");
  }

  async function read() {
    const [found, state] = [[], filter.value];
    for (;;) {
      const query = [state && route`state=${state}`, found[0] && route`before=${found.at(-1).id}`];
      const path = ["/actions", query.filter(Boolean).join("&")].filter(Boolean).join("?");
      const { actions, limit } = await getPage(path, PAGE);
      found.push(...actions.toReversed());
      const hasMore = actions.length === limit;
      if (!hasMore || found.length >= wanted) return { found, hasMore };
    }
  }

  const older = button("Show older", () => show(wanted + PAGE));
  const list = live("action.changed activity", async () => {
    const { found, hasMore } = await read();
    const cards = found.map((action) => keyed(action, actionCard(action)));
    if (cards.length) return h(".stack", cards, hasMore && older);
    if (filter.value) return h("p.empty", "Nothing has that outcome.");
    return empty(
      "Cognix has changed nothing yet. Each change will be listed here, with Undo.",
      "What can you change for me?",
    );
  });
  filter.addEventListener("change", () => show(PAGE));
  return h(".stack", h(".actions", filter), list);
}
