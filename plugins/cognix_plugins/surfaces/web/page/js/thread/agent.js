// One run of a coding agent, live, on one card: how it stands, its work, its receipts, what waits
// for the owner, its edits, and a box to write to it.

import { post, remove, route } from "../core/api.js";
import { button, onEnter } from "../core/controls.js";
import { h, painter, write } from "../core/dom.js";
import { drafted, submitDraft } from "../core/drafts.js";
import { count, dollars, sentence } from "../core/format.js";
import { icon } from "../core/icons.js";
import { isEdits } from "../core/state.js";
import { worded } from "../core/words.js";
import { cardKeeper } from "./actions.js";
import { actions } from "./card.js";
import { work } from "./reply.js";

const ENDINGS = {
  completed: "finished",
  interrupted: "interrupted",
  limit: "usage limit",
  failed: "failed",
};
const TONES = { Working: "ask", Waiting: "amber", Finished: "good", Failed: "bad" };
const MISHAPS = ["denied", "failed", "refused", "stale", "expired"];

const isRunning = (agent) => ["working", "waiting"].includes(agent?.state);
const isSteering = (step) => step.tool === "message";

/** A `brief` card, for a list of agents, leaves out the work and the receipts. */
export function agentCard({ brief = false } = {}) {
  const [head, task, said, open, folded, foot] = Array.from({ length: 6 }, () => h(".agent-part"));
  const tally = h("span");
  const receipts = h("details.more", h("summary", tally, icon("next")), folded);
  const body = brief ? null : work();
  const node = h(
    "section.card.plain.agent",
    { role: "group", "aria-label": "Agent", tabindex: -1, onkeydown: leaveField },
    head,
    task,
    said,
    !brief && receipts,
    body?.node,
    open,
    foot,
  );
  const focus = () => node.focus({ preventScroll: true });
  const keepOpen = cardKeeper(open, focus, { silent: brief });
  const keepFolded = cardKeeper(folded, focus);
  const [paintHead, paintTask] = [painter(head, headOf), painter(task, taskOf)];
  const paintSaid = painter(said, saidOf);
  const paintFoot = painter(foot, (reason, messages, followUp, unreviewed) => [
    reason && h("p.quiet", worded(reason)),
    saidOf(messages),
    followUp && h("p.plain.follow-up", h("span.quiet", "Then Cognix goes on with: "), followUp),
    unreviewed && copyControls(unreviewed),
  ]);
  let box = null;

  /** Esc elsewhere stops Cognix's turn. */
  function leaveField(event) {
    if (event.key !== "Escape" || event.isComposing) return;
    event.preventDefault();
    focus();
  }

  /** `own` has the run's actions. The agent or the run may be unknown. */
  function update(agent, run, own) {
    const isLatest = Boolean(agent) && (!run || agent.message === run.id);
    const steps = run?.steps ?? [];
    const doing = brief && isRunning(agent) && steps.findLast((it) => it.state === "running");
    paintHead(
      agent?.name ?? "Agent",
      run?.context?.verdict ??
        (isLatest && !isRunning(agent) ? agent.verdict : null) ??
        sentence(ENDINGS[run?.outcome] ?? agent?.state ?? "working"),
      isLatest && agent.usd,
    );
    paintTask(run?.context?.asked ?? agent?.task, factsOf(agent), doing && doing.label);
    body?.update({ ...run, steps: steps.filter((step) => !isSteering(step)) });
    // While it runs, what the owner tells it stands by the box in which they wrote that.
    const [messages, isLive] = [steps.filter(isSteering), !run?.outcome];
    paintSaid(isLive || brief ? [] : messages);

    const edits = own
      .filter((action) => isEdits(action) || action.id === agent?.edits)
      .sort(byAge)
      .pop();
    const isShown = (action) => action.state === "pending" || action === edits;
    const rest = brief ? [] : own.filter((action) => !isShown(action)).sort(byAge);
    keepOpen(own.filter(isShown), { open: !brief && !agent?.on_copy });
    keepFolded(rest);
    receipts.hidden = rest.length === 0;
    write(tally, tallyOf(rest));

    const isReviewed = ["pending", "running", "applied", "denied"].includes(edits?.state);
    const unreviewed = isLatest && agent.copy && !isRunning(agent) && !isReviewed;
    const reason = run ? run.reason : agent.reason;
    paintFoot(reason, isLive ? messages : [], isLatest && agent.follow_up, unreviewed && agent.id);
    if (isLatest) {
      box ??= messageBox(agent.id);
      box.update(agent, edits?.state === "pending");
      if (!box.node.parentNode) node.append(box.node);
    } else {
      box?.node.remove();
    }
  }

  return { node, update };
}

const byAge = (one, other) => Date.parse(one.created_at) - Date.parse(other.created_at);

function factsOf(agent) {
  if (!agent) return [];
  const place = agent.on_copy ? `a copy of ${agent.folder}` : agent.folder;
  return [agent.cli, place, !agent.sandboxed && "no sandbox"].filter(Boolean);
}

function headOf(name, standing, usd) {
  const tone = TONES[standing] ?? (standing.includes(", with") ? "amber" : "plain");
  return h(
    "header",
    icon("agent"),
    h("span.card-label", name),
    usd > 0 && h("span.time", { title: "What all its runs have cost" }, dollars(usd)),
    h(`span.tag.${tone}`, standing),
  );
}

const taskOf = (task, facts, doing) => [
  task && h("p.card-title.clamped", task),
  h("p.quiet.small", facts.join(" · ")),
  doing && h("p.quiet.clamped", `${doing}…`),
];

const saidOf = (messages) =>
  messages.map(({ input, summary, state }) =>
    h(
      ".steering",
      h("p.plain.clamped", h("span.quiet", "You: "), input),
      h(state === "failed" ? "p.caution.small" : "p.quiet.small", { role: "status" }, summary),
    ),
  );

function tallyOf(receipts) {
  const mishaps = MISHAPS.map((word) => [receipts.filter((it) => it.state === word).length, word]);
  const told = mishaps.filter(([number]) => number).map((pair) => pair.join(" "));
  return [count(receipts.length, "receipt"), ...told].join(" · ");
}

const copyControls = (id) => [
  h("p.quiet", "Its edits are still on its copy."),
  actions(
    button("Review its edits", () => post(route`/agents/${id}/review`), { look: "primary" }),
    button("Drop its copy", () => remove(route`/agents/${id}/copy`)),
  ),
];

/** The field is never redrawn, since the run may end while the owner types. */
function messageBox(id) {
  const field = drafted(`agent.${id}`, h("input.field.grow"));
  const submit = (text) => post(route`/agents/${id}/messages`, { text });
  const press = () => (field.value.trim() ? submitDraft(field, submit) : field.focus());
  const send = button("Send", press);
  const stop = button("Stop agent", () => post(route`/agents/${id}/stop`), { symbol: "stop" });
  onEnter(field, () => send.click());

  function update(agent, isInReview) {
    const label = `Message ${agent.name}`;
    const hint = isInReview ? `Ask ${agent.name} for changes` : label;
    if (field.placeholder !== hint) Object.assign(field, { ariaLabel: label, placeholder: hint });
    write(send, isRunning(agent) ? "Send" : "Resume");
    stop.hidden = !isRunning(agent);
  }

  return { node: h(".actions.agent-box", field, send, stop), update };
}
