// The one word for what Cognix is doing, and the pose that goes with it.

import { emit, on } from "./bus.js";
import { count } from "./format.js";
import {
  currentReply,
  isOnlyRunningAPlan,
  isWorking,
  lastMessage,
  state,
  waitingCards,
} from "./state.js";
import { unseenNotices } from "./unseen.js";

const DONE_MS = 4000;
let doneAt = -Infinity;

on("message.finished", (message) => {
  if (message.role !== "assistant" || message.outcome !== "completed") return;
  doneAt = performance.now();
  setTimeout(() => emit("tick"), DONE_MS + 50);
});

export const runningStep = () => currentReply()?.steps.findLast((step) => step.state === "running");

/** Gives [pose, text]. */
function mood() {
  if (state.connection === "offline") return ["asleep", "Offline"];
  if (state.connection === "signed-out") return ["asleep", "Signed out"];
  if (!state.loaded) return ["asleep", "Connecting"];
  if (isOnlyRunningAPlan()) return ["acting", "Acting"];
  if (waitingCards().length || state.turn.state.startsWith("waiting"))
    return ["needs-you", "Needs you"];
  if (isWorking()) return runningStep() ? ["acting", "Acting"] : ["thinking", "Thinking"];
  if (unseenNotices().length) return ["news", count(unseenNotices().length, "notice")];
  if (!state.settings.enabled) return ["asleep", "Off"];
  if (state.listening) return ["listening", "Listening"];
  const outcome = lastMessage((message) => message.role === "assistant")?.outcome;
  if (outcome === "failed") return ["error", "Error"];
  if (outcome === "limit") return ["error", "Usage limit"];
  if (state.status?.brain === null) return ["asleep", "No brain"];
  if (performance.now() - doneAt < DONE_MS) return ["done", "Done"];
  return ["ready", state.settings.paused ? "Paused" : "Ready"];
}

/** Call `show(pose, text)` now, and whenever either may have changed. */
export function onMood(show) {
  on("*", () => show(...mood()));
  show(...mood());
}
