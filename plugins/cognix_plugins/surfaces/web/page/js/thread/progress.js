// Above the composer: what Cognix is doing and for how long, the queue, and the strip of a pause.

import { remove, route } from "../core/api.js";
import { emit, on } from "../core/bus.js";
import { button, iconButton } from "../core/controls.js";
import { h, painter, write } from "../core/dom.js";
import { duration, moment } from "../core/format.js";
import { icon } from "../core/icons.js";
import { runningStep } from "../core/mood.js";
import { currentReply, isWorking, now, state } from "../core/state.js";
import { wordsOf } from "./steps.js";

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
    node.hidden = !isWorking();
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
  const entry = ({ id, text }) =>
    h(
      ".queued",
      h("span.tag", "Queued"),
      h("span.grow", text),
      iconButton("Remove from the queue", "close", () => remove(route`/queue/${id}`)),
    );
  const paint = painter(node, (entries, until) => [
    entries.map(entry),
    entries.length > 0 && until && h("p.quiet.small", `The queue goes on at ${moment(until)}.`),
  ]);
  on("loaded queue.added queue.removed queue.held", () => paint(state.queue, state.heldUntil));
  return node;
}

export function pauseStrip() {
  const words = h("p.grow");
  const node = h(
    ".strip.pause",
    { hidden: true },
    icon("pause"),
    words,
    button("Go to the card", () => emit("card")),
  );
  on("loaded turn.changed", () => {
    node.hidden = !isPaused();
    write(words, PAUSES[state.turn.state] ?? "");
  });
  return node;
}
