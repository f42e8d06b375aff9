// Every change that Cognix made or was refused, newest first.

import { getPage, route } from "../core/api.js";
import { button } from "../core/controls.js";
import { h, keyed } from "../core/dom.js";
import { live } from "../core/live.js";
import { actionCard } from "../thread/actions.js";
import { empty } from "./parts.js";

const PAGE = 30;

export function activity() {
  async function page(path) {
    const { actions, limit } = await getPage(path, PAGE);
    const cards = actions.toReversed().map((action) => keyed(action, actionCard(action)));
    if (actions.length < limit) return cards;
    const older = button("Show older", async () =>
      older.replaceWith(...(await page(route`/actions?before=${actions[0].id}`))),
    );
    return [...cards, older];
  }
  return live("action.changed", async () => {
    const cards = await page("/actions");
    return cards.length
      ? h(".stack", cards)
      : empty(
          "Cognix has changed nothing yet. Each change will be listed here, with Undo.",
          "What can you change for me?",
        );
  });
}
