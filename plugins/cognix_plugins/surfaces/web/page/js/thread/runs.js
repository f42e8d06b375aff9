// Where the card of each run stands in the thread: at the end while it waits for the owner, and
// else at its latest news. So neither its request nor its answer is left far up the thread.

import { runOf, state } from "../core/state.js";
import { agentCard } from "./agent.js";

/** `waiting` holds the cards that wait, and `nodeOf` gives a message's node by its id. */
export function runCards(waiting, nodeOf) {
  const cards = new Map();

  function show(run) {
    if (!cards.has(run.id)) cards.set(run.id, agentCard());
    const own = [...state.actions.values()].filter(
      (action) => action.agent === run.agent && runOf(action)?.id === run.id,
    );
    cards.get(run.id).update(state.agents.get(run.agent), run, own);
    return own;
  }

  function showAll() {
    for (const [id, { node }] of cards) {
      if (state.runs.has(id)) continue;
      node.remove();
      cards.delete(id);
    }
    for (const run of state.runs.values()) {
      const [own, { node }] = [show(run), cards.get(run.id)];
      const anchor = !own.some((it) => it.state === "pending") && nodeOf(latestNews(run, own));
      const isPlaced = anchor ? node.previousSibling === anchor : node.parentNode === waiting;
      if (!isPlaced) move(node, () => (anchor ? anchor.after(node) : waiting.append(node)));
    }
  }

  return { show, showAll, answerOf: (id) => cards.get(id)?.node.querySelector(".work") };
}

/** The id of its own note, its end or its last receipt. An Undo does not move the card. */
function latestNews(run, own) {
  const untold = new Set(own.map(({ id }) => id));
  const isNews = ({ id, kind, action, context }) =>
    id === run.id ||
    (kind === "agent_ended" && context?.run === run.id) ||
    (kind === "action" && untold.delete(action));
  return [...state.messages.values()].filter(isNews).pop()?.id;
}

/** A node that is put elsewhere would lose the focus, and how far its lists are scrolled. */
function move(node, put) {
  const focused = node.contains(document.activeElement) && document.activeElement;
  const lists = [...node.querySelectorAll(".chip-window, .plan-steps")];
  const tops = lists.map((list) => list.scrollTop);
  put();
  lists.forEach((list, at) => (list.scrollTop = tops[at]));
  if (focused) focused.focus({ preventScroll: true });
}
