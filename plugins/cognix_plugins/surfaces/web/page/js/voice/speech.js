// Speaks the reply to a spoken question, sentence by sentence as it is written, and nothing else.

import { post } from "../core/api.js";
import { emit, on } from "../core/bus.js";
import { complain } from "../core/controls.js";
import { isGrowing, lastMessage, state, waitingCards } from "../core/state.js";

const CHANGES = "message.added message.text message.finished action.changed loaded";
const LONGEST = 50_000;
const ON_SCREEN = { en: "Decide on the screen.", pt: "Decida na tela." };

let speakers = null;
let current = null;

export const isSpeaking = () => current !== null;

/** Browsers let sound start only from a press, so call this in one. */
export function prepareSpeakers() {
  speakers ??= new AudioContext();
  speakers.resume();
}

export function hush() {
  current?.abort();
  current = null;
  emit("speech");
}

export async function speakReplyTo(questionId, language) {
  hush();
  const speech = (current = new AbortController());
  const { signal } = speech;
  let playing = Promise.resolve();
  emit("speech");
  const stop = on("refused", ({ message }) => message.id === questionId && speech.abort());
  try {
    for await (const text of sentences(questionId, language, signal)) {
      // The next sentence is made while the one before it plays.
      const { audio } = await post("/voice/speak", { text, language, format: "wav" });
      const sound = audio && (await speakers.decodeAudioData(bytes(audio)));
      await playing;
      if (signal.aborted) break;
      if (sound) playing = play(sound, signal);
    }
    await playing;
  } catch (error) {
    if (!signal.aborted) complain(error);
  }
  stop();
  if (current === speech) hush();
}

async function* sentences(questionId, language, signal) {
  const toldCards = new Set();
  let [said, changed] = [0, true];
  const stop = on(CHANGES, () => (changed = true));
  try {
    while (!signal.aborted) {
      if (!changed) await nextChange(signal);
      changed = false;
      const turn = state.messages.get(questionId)?.turn;
      const reply =
        turn && lastMessage((it) => it.turn === turn && (it.role === "assistant" || it.outcome));
      if (!reply || signal.aborted) continue;
      if (reply.outcome && reply.outcome !== "completed") return;
      const final = !isGrowing(reply);
      const found = await post("/voice/sentences", { text: reply.text.slice(0, LONGEST), final });
      yield* found.sentences.slice(said);
      said = Math.max(said, found.sentences.length);
      if (final) return;
      for (const card of waitingCards().filter((it) => it.turn === turn && !toldCards.has(it.id))) {
        toldCards.add(card.id);
        yield `${card.title}. ${ON_SCREEN[language] ?? ""}`;
      }
    }
  } finally {
    stop();
  }
}

function nextChange(signal) {
  return new Promise((resolve) => {
    const stop = on(CHANGES, () => resolve(stop()));
    signal.onabort = () => resolve(stop());
  });
}

function play(buffer, signal) {
  const source = new AudioBufferSourceNode(speakers, { buffer });
  source.connect(speakers.destination);
  source.start();
  signal.addEventListener("abort", () => source.stop());
  return new Promise((resolve) => (source.onended = resolve));
}

const bytes = (base64) => Uint8Array.from(atob(base64), (char) => char.charCodeAt(0)).buffer;
