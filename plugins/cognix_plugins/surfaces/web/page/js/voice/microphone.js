// Push to talk: hold the button while speaking, or press it once to start and once to send.

import { get, post } from "../core/api.js";
import { emit, on } from "../core/bus.js";
import { attempt, button, toast } from "../core/controls.js";
import { h, write } from "../core/dom.js";
import { icon } from "../core/icons.js";
import { send, stopTurn } from "../core/outbox.js";
import { place } from "../core/place.js";
import { state } from "../core/state.js";
import { record, recordingProblem } from "./recorder.js";
import { hush, isSpeaking, prepareSpeakers, speakReplyTo } from "./speech.js";

const HOLD_MS = 500;
const STOP = /^(stop|pare|parar)\W*$/i;
const WORDS = { idle: "", starting: "", recording: "Listening…", transcribing: "Transcribing…" };

/** `context` gives what goes with a message. */
export function microphone(context) {
  const words = h("span.quiet.small", { role: "status" });
  const quiet = button("Stop speaking", hush, { look: "ghost", hidden: true });
  const node = h(
    "button.button.square.ghost.round.mic",
    {
      type: "button",
      hidden: true,
      "aria-label": "Speak",
      title: "Hold to speak, or press to start and again to send",
    },
    icon("mic"),
  );
  let [phase, voice, endRecording, limit, pressedAt] = ["idle", null, null, null, Infinity];

  function enter(next) {
    phase = next;
    state.listening = phase === "recording";
    node.ariaPressed = String(state.listening);
    write(words, WORDS[phase]);
    emit("listening");
  }

  async function start() {
    hush();
    prepareSpeakers();
    enter("starting");
    try {
      if (!voice.ready) voice = await get("/voice/status");
      const problem = voice.ready ? recordingProblem() : voice.problem;
      if (problem) throw new Error(problem);
      endRecording = await record();
      post("/voice/warm").catch(() => {}); // only to load the models while the owner speaks
    } catch (error) {
      enter("idle");
      throw error;
    }
    limit = setTimeout(() => attempt(finish), (voice.max_seconds - 1) * 1000);
    enter("recording");
  }

  async function finish() {
    clearTimeout(limit);
    enter("transcribing");
    try {
      const audio = await endRecording();
      const { text, language } = audio ? await post("/voice/transcribe", { audio }) : {};
      if (!text) toast("Cognix heard no words, so nothing was sent.");
      else if (STOP.test(text)) await stopTurn();
      else speakReplyTo(send(text, { context: context() }), language);
    } finally {
      enter("idle");
    }
  }

  function toggle() {
    if (phase === "idle") attempt(start);
    else if (phase === "recording") attempt(finish);
  }

  node.addEventListener("pointerdown", (event) => {
    if (event.button !== 0) return;
    node.setPointerCapture(event.pointerId);
    pressedAt = event.timeStamp;
    toggle();
  });
  node.addEventListener("pointerup", (event) => {
    if (phase === "recording" && event.timeStamp - pressedAt > HOLD_MS) toggle();
  });
  node.addEventListener("click", (event) => event.detail === 0 && toggle()); // by keyboard
  node.addEventListener("contextmenu", (event) => event.preventDefault());
  document.addEventListener("keydown", (event) => {
    if (event.key !== "Escape") return;
    if (phase === "recording") {
      event.preventDefault();
      clearTimeout(limit);
      endRecording();
      enter("idle");
    } else if (isSpeaking()) {
      event.preventDefault();
      hush();
    }
  });

  on("speech", () => (quiet.hidden = !isSpeaking()));
  on("loaded", async () => {
    // The daemon's sandbox has no microphone.
    voice = place === "daemon" ? null : await get("/voice/status").catch(() => null);
    node.hidden = !voice;
  });
  enter("idle");
  return [words, quiet, node];
}
