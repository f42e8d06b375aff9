// The coding agents, newest first.

import { get } from "../core/api.js";
import { h } from "../core/dom.js";
import { live } from "../core/live.js";
import { agentControls, standingTag } from "../thread/agent.js";
import { rowsOr } from "./parts.js";

export function agents() {
  const entry = (agent) =>
    h(
      ".stack.padded",
      h("p.spread", h("strong", agent.name), standingTag(agent.state)),
      h("p.plain.clamped", agent.task),
      h("p.quiet.small", [agent.cli, agent.folder, agent.reason].filter(Boolean).join(" · ")),
      agentControls(agent),
    );
  return live("agent.changed", async () => {
    const found = (await get("/agents")).agents.toReversed();
    return rowsOr(
      found,
      entry,
      "No agents yet. Ask Cognix to hand a coding task to one.",
      "How do I start a coding agent?",
    );
  });
}
