// The owner's messages on their way. The browser keeps each, under one id, until the service has
// answered. All tabs share them and send the oldest first, and the service takes an id only once.

import { post, request } from "./api.js";
import { emit, on, once } from "./bus.js";
import { state } from "./state.js";
import { inBrowser, inTab, newId } from "./storage.js";
import { forget, storeForSending } from "./uploads.js";

const ANSWER_MS = 15_000;
const RETRY_MS = 1000;

/** What this tab sent, in memory only, in case the service hides something that is no secret. */
const asTyped = new Map();
let sending = false;

const keyOf = (id) => `unsent.${id}`;

const kept = () =>
  inBrowser
    .keys("unsent.")
    .map(inBrowser.get)
    .filter(Boolean)
    .sort((one, other) => one.order - other.order);

export const unsent = () => kept().map(({ message }) => message);

export const typedMessage = (id) => asTyped.get(id);

/**
 * Gives the message's id. Then "sent" is emitted with its turn, or "refused" with the reason and
 * `messages`: this one and all that waited behind it, so that none overtakes it.
 */
export function send(text, { id = newId(), context, edits, as_typed, files } = {}) {
  const message = { id, text, context: context ?? undefined, edits, as_typed, files };
  asTyped.set(id, message);
  keep(message);
  emit("unsent");
  emit("latest");
  flush();
  return id;
}

export function withdraw({ id }) {
  inBrowser.set(keyOf(id), null);
  emit("unsent");
}

export async function stopTurn(turn = state.turn.turn) {
  if (turn) await post("/stop", { turn });
}

function keep(message) {
  const order = Math.max(Date.now(), (kept().at(-1)?.order ?? 0) + 1);
  inBrowser.set(keyOf(message.id), { order, message });
}

async function flush() {
  if (sending) return;
  sending = true;
  while (unsent().length && state.connection !== "signed-out") {
    if (!(await sendOldest())) await new Promise((resolve) => setTimeout(resolve, RETRY_MS));
    emit("unsent");
  }
  sending = false;
}

/** Gives whether the service answered. */
async function sendOldest() {
  const [message] = unsent();
  try {
    const files = message.files && (await Promise.all(message.files.map(storeForSending)));
    if (unsent()[0]?.id !== message.id) return true; // it was withdrawn meanwhile
    if (asTyped.has(message.id)) asTyped.set(message.id, { ...message, files });
    // The thread may be busy by the time that this arrives, whatever it is now.
    const body = { ...message, files: files?.map(({ id }) => id), enqueue: true };
    const signal = AbortSignal.timeout(ANSWER_MS);
    emit("sent", await request("POST", "/messages", body, { signal }));
    inBrowser.set(keyOf(message.id), null);
    message.files?.forEach(forget);
  } catch (error) {
    if (error.status === 0 || error.status === 401 || error.status > 500) return false;
    // They belong in a composer that the owner can see.
    if (document.hidden) await new Promise((resolve) => once("wake", resolve));
    else takeBack(message, error);
  }
  return true;
}

function takeBack(refused, error) {
  const messages = unsent();
  if (messages[0]?.id !== refused.id) return; // another tab has done so
  emit("refused", { messages, error });
  for (const { id } of messages) inBrowser.set(keyOf(id), null);
}

// The first release kept them in the tab.
for (const message of inTab.get("unsent") ?? []) keep(message);
inTab.set("unsent", null);

on("loaded online wake", flush);
addEventListener("storage", ({ key }) => key?.includes(keyOf("")) && emit("unsent"));
