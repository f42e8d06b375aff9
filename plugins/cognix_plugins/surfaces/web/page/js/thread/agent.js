// One run of a coding agent, live, on a card of its own.

import { post, route } from "../core/api.js";
import { button, onEnter } from "../core/controls.js";
import { h, keyed, painter } from "../core/dom.js";
import { drafted, submitDraft } from "../core/drafts.js";
import { sentence } from "../core/format.js";
import { icon } from "../core/icons.js";
import { state } from "../core/state.js";
import { actions } from "./card.js";
import { work } from "./reply.js";

const ENDINGS = {
  completed: "finished",
  interrupted: "interrupted",
  limit: "usage limit",
  failed: "failed",
};
const TONES = { working: "ask", waiting: "amber", finished: "good", failed: "bad" };

export const standingTag = (standing) =>
  h(`span.tag.${TONES[standing] ?? "plain"}`, sentence(standing));

export function agentRun() {
  const [head, body, foot] = [h(".agent-head"), work(), h(".agent-foot")];
  const paintHead = painter(head, (name, facts, task, standing) => [
    h("header", icon("agent"), h("span.card-label", name), standingTag(standing)),
    task && h("p.card-title.clamped", task),
    h("p.quiet.small", facts.filter(Boolean).join(" · ")),
  ]);
  const paintFoot = painter(foot, (reason, agent) => [
    reason && h("p.quiet", reason),
    agent && agentControls(agent),
  ]);

  function update(message) {
    const agent = state.agents.get(message.agent);
    const isLatest = agent?.message === message.id;
    const standing = ENDINGS[message.outcome] ?? agent?.state ?? "working";
    const facts = [agent?.cli, agent?.folder, agent?.sandboxed === false && "no sandbox"];
    paintHead(agent?.name ?? "Agent", facts, message.context?.asked ?? agent?.task, standing);
    body.update(message);
    paintFoot(message.reason, isLatest && { id: agent.id, name: agent.name, state: agent.state });
  }

  return {
    node: h(
      "section.card.plain.agent",
      { role: "group", "aria-label": "Agent" },
      head,
      body.node,
      foot,
    ),
    update,
  };
}

export function agentControls({ id, name, state: standing }) {
  if (standing === "working" || standing === "waiting") {
    const stop = button("Stop agent", () => post(route`/agents/${id}/stop`), { symbol: "stop" });
    return keyed([id, "stop"], actions(stop));
  }
  const label = `Message ${name}`;
  const field = h("input.field.grow", { placeholder: label, "aria-label": label });
  const resume = button("Resume", () =>
    submitDraft(field, (text) => post(route`/agents/${id}/messages`, { text })),
  );
  onEnter(drafted(`agent.${id}`, field), () => resume.click());
  return keyed([id, name], actions(field, resume));
}
