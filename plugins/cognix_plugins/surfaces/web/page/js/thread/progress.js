// Above the composer: what Cognix is doing and for how long, the queue, and the strip of a pause.

import { post, remove, route } from "../core/api.js";
import { emit, on } from "../core/bus.js";
import { button, iconButton, offer } from "../core/controls.js";
import { h, keyed, painter, write } from "../core/dom.js";
import { duration, moment } from "../core/format.js";
import { icon } from "../core/icons.js";
import { runningStep } from "../core/mood.js";
import { typedMessage } from "../core/outbox.js";
import { currentReply, isOnlyRunningAPlan, isWorking, now, state } from "../core/state.js";
import { wordsOf } from "./calls.js";

const EXCERPT = 30;
const RUNNING = "Cognix is carrying out the plan.";
const PAUSES = {
  waiting_approval: "Cognix is waiting for your decision.",
  waiting_credential: "Cognix is waiting for you to sign in.",
};

export const isPaused = () => state.turn.state in PAUSES;

export function workingLine() {
  const [verb, elapsed] = [h("span.verb"), h("span.elapsed")];
  const node = h(
    "p.working",
    { hidden: true },
    h("span.pulse"),
    verb,
    elapsed,
    h("span.hint", h("kbd", "Esc"), " to stop"),
  );
  on("*", () => {
    node.hidden = !isWorking() || state.connection === "offline";
    if (node.hidden) return;
    const step = runningStep();
    write(
      verb,
      state.turn.activity ??
        (step ? wordsOf(step)[0] : currentReply()?.text ? "Writing" : "Thinking"),
    );
    write(elapsed, duration(now() - Date.parse(state.turn.started_at)));
  });
  return node;
}

export function queue() {
  const node = h(".queue");
  const entry = (queued) =>
    h(
      ".queued",
      h("span.tag", "Queued"),
      h("span.grow", gistOf(withFiles(queued))),
      iconButton("Remove from the queue", "close", () => unqueue(queued)),
    );
  const paint = painter(node, (entries, until) => [
    entries.map((queued) => keyed(queued, entry(queued))),
    entries.length > 0 && until && held(until),
  ]);
  on("loaded queue.added queue.removed queue.held", () => paint(state.queue, state.heldUntil));
  return node;
}

const held = (until) =>
  h(
    "p.quiet.small",
    `The queue goes on at ${moment(until)}. `,
    button("Try now", () => post("/limit/retry")),
  );

async function unqueue(queued) {
  await remove(route`/queue/${queued.id}`);
  offerBack("Taken out of the queue.", withFiles(queued));
}

/** The queue does not list a message's files, so only the tab that sent it knows them. */
const withFiles = (queued) => ({ files: typedMessage(queued.id)?.files, ...queued });

const gistOf = ({ text, files }) =>
  [text, ...(files ?? []).map(({ name }) => name)].filter(Boolean).join(" · ") || "Files";

/** Says what became of a message, with a button that puts it in the composer. */
export function offerBack(words, message) {
  const letters = [...gistOf(message)];
  const start = letters.slice(0, EXCERPT).join("") + (letters.length > EXCERPT ? "…" : "");
  offer(`${words} “${start}”`, "Bring it back", () => emit("rewrite", message));
}

export const toCardButton = () => button("Go to the card", () => emit("card"));

export function pauseStrip() {
  const words = h("p.grow");
  on("loaded turn.changed action.changed", () =>
    write(words, isOnlyRunningAPlan() ? RUNNING : (PAUSES[state.turn.state] ?? "")),
  );
  return h(".strip.pause", icon("pause"), words, toCardButton());
}
