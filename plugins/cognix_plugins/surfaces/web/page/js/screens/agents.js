// The coding agents, newest first, each with what it waits for.

import { get, route } from "../core/api.js";
import { whileShown } from "../core/bus.js";
import { h } from "../core/dom.js";
import { screenQuery } from "../core/navigation.js";
import { state } from "../core/state.js";
import { agentCard } from "../thread/agent.js";
import { empty } from "./parts.js";

/** The edits of older agents are in Activity. */
const WITH_EDITS = 10;

export function agents() {
  const [cards, edits] = [new Map(), new Map()];
  const none = empty(
    "No agents yet. Ask Cognix to hand a coding task to one.",
    "How do I start a coding agent?",
  );
  const node = h(".stack", none);
  let wanted = screenQuery().get("id");

  function editsOf({ edits: id, copy }, isRecent) {
    if (id && (isRecent || copy) && !state.actions.has(id) && !edits.has(id)) {
      edits.set(id, null);
      get(route`/actions/${id}`).then((found) => edits.set(id, found) && show(), ignore);
    }
    return state.actions.get(id) ?? edits.get(id);
  }

  function show() {
    none.hidden = !state.loaded || state.agents.size > 0;
    for (const [position, agent] of [...state.agents.values()].entries()) {
      if (!cards.has(agent.id)) {
        cards.set(agent.id, agentCard({ brief: true }));
        node.prepend(cards.get(agent.id).node);
      }
      const waiting = [...state.actions.values()].filter(
        (action) => action.agent === agent.id && action.state === "pending",
      );
      const own = new Set([...waiting, editsOf(agent, state.agents.size - position <= WITH_EDITS)]);
      cards.get(agent.id).update(agent, state.runs.get(agent.message), [...own].filter(Boolean));
    }
    const led = cards.get(wanted)?.node;
    if (!led) return;
    wanted = null;
    requestAnimationFrame(() => led.focus());
  }

  whileShown(node, "loaded agent.changed action.changed message.step message.finished", show);
  show();
  return node;
}

const ignore = () => {};
