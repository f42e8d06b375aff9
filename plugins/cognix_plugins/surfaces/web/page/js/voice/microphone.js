// Push to talk: hold the button while speaking, or press it once to start and once to send.

import { get, post } from "../core/api.js";
import { emit, on } from "../core/bus.js";
import { attempt, button, toast } from "../core/controls.js";
import { h, write } from "../core/dom.js";
import { icon } from "../core/icons.js";
import { send, stopTurn } from "../core/outbox.js";
import { place } from "../core/place.js";
import { isWorking, state } from "../core/state.js";
import { isPaused } from "../thread/progress.js";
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
  /** Counts the recordings thrown away, so that work on one can tell that it is not wanted. */
  let discarded = 0;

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
    const mine = discarded;
    try {
      if (!voice.ready) voice = await get("/voice/status");
      const problem = voice.ready ? recordingProblem() : voice.problem;
      if (problem) throw new Error(problem);
      const end = await record();
      if (mine !== discarded) return end();
      endRecording = end;
      post("/voice/warm").catch(() => {}); // only to load the models while the owner speaks
    } catch (error) {
      if (mine === discarded) enter("idle");
      throw error;
    }
    limit = setTimeout(() => attempt(finish), (voice.max_seconds - 1) * 1000);
    enter("recording");
  }

  async function finish() {
    clearTimeout(limit);
    enter("transcribing");
    const mine = discarded;
    try {
      const audio = await endRecording();
      const { text, language } = audio ? await post("/voice/transcribe", { audio }) : {};
      if (mine !== discarded) return;
      if (!text) toast("Cognix heard no words, so nothing was sent.");
      else if (STOP.test(text)) await stopTurn();
      else speakReplyTo(send(text, { context: context() }), language);
    } finally {
      if (mine === discarded) enter("idle");
    }
  }

  function discard() {
    discarded += 1;
    clearTimeout(limit);
    if (phase === "recording") endRecording();
    enter("idle");
  }

  /** The microphone is never left on with its button out of sight. */
  function giveUp() {
    if (phase !== "starting" && phase !== "recording") return;
    discard();
    toast("The recording was stopped, and nothing was sent.");
  }

  function advance() {
    if (phase === "idle") attempt(start);
    else if (phase === "recording") attempt(finish);
  }

  node.addEventListener("pointerdown", (event) => {
    if (event.button !== 0) return;
    node.setPointerCapture(event.pointerId);
    pressedAt = event.timeStamp;
    advance();
  });
  node.addEventListener("pointerup", (event) => {
    if (event.timeStamp - pressedAt <= HOLD_MS) return;
    if (phase === "recording") advance();
    else giveUp(); // let go early, as when the browser asks for leave to use the microphone
  });
  node.addEventListener("click", (event) => event.detail === 0 && advance()); // by keyboard
  node.addEventListener("contextmenu", (event) => event.preventDefault());
  document.addEventListener("keydown", (event) => {
    if (event.key !== "Escape") return;
    if (phase !== "idle") {
      event.preventDefault();
      discard();
    } else if (isSpeaking()) {
      if (!isWorking()) event.preventDefault(); // otherwise it goes on to stop the turn
      hush();
    }
  });

  on("screen close unauthorized", giveUp);
  on("turn.changed", () => isPaused() && giveUp());
  on("speech", () => (quiet.hidden = !isSpeaking()));
  on("loaded", async () => {
    // The daemon's sandbox has no microphone.
    voice = place === "daemon" ? null : await get("/voice/status").catch(() => null);
    node.hidden = !voice;
  });
  enter("idle");
  return [words, quiet, node];
}
