// The owner's messages on their way. Each is kept, under one id, until the service has answered.

import { post, request } from "./api.js";
import { emit, on } from "./bus.js";
import { state } from "./state.js";
import { inTab } from "./storage.js";

const ANSWER_MS = 15_000;
const RETRY_MS = 1000;

export const unsent = inTab.get("unsent") ?? [];
let sending = false;

/** Gives the message's id. Then "sent" is emitted with its turn, or "refused" with the reason. */
export function send(text, { context, edits } = {}) {
  const random = crypto.getRandomValues(new BigUint64Array(2));
  const id = `w${random[0].toString(36)}${random[1].toString(36)}`;
  const enqueue = state.turn.state !== "idle" || state.queue.length > 0 || unsent.length > 0;
  unsent.push({ id, text, enqueue, context: context ?? undefined, edits });
  changed();
  flush();
  return id;
}

export async function stopTurn() {
  if (state.turn.turn) await post("/stop", { turn: state.turn.turn });
}

async function flush() {
  if (sending) return;
  sending = true;
  while (unsent.length) {
    const [message] = unsent;
    try {
      const signal = AbortSignal.timeout(ANSWER_MS);
      emit("sent", await request("POST", "/messages", message, { signal }));
    } catch (error) {
      if (error.status === 401) break;
      if (error.status === 0 || error.status > 500) {
        await new Promise((resolve) => setTimeout(resolve, RETRY_MS));
        continue;
      }
      emit("refused", { message, error });
    }
    unsent.shift();
    changed();
  }
  sending = false;
}

function changed() {
  inTab.set("unsent", unsent);
  emit("unsent");
}

on("loaded", flush);
