// Where the owner writes. Stop takes Send's place while Cognix works, and typing adds Enqueue.

import { post } from "../core/api.js";
import { emit, on } from "../core/bus.js";
import { askAboutErrorButton, button, iconButton, onEnter } from "../core/controls.js";
import { fill, h, painter } from "../core/dom.js";
import { icon } from "../core/icons.js";
import { send, stopTurn } from "../core/outbox.js";
import { hasKeyboard, place } from "../core/place.js";
import { isWorking, state } from "../core/state.js";
import { inTab } from "../core/storage.js";
import { microphone } from "../voice/microphone.js";
import { meter } from "./meter.js";
import { obstacle } from "./obstacle.js";
import { isPaused, pauseStrip, queue, workingLine } from "./progress.js";

const PRESENCE_MS = 30_000;
const TYPING_MS = 2000;

export function composer() {
  const field = h("textarea", {
    rows: 1,
    placeholder: "Ask Cognix",
    "aria-label": "Message",
    value: inTab.get("draft"),
  });
  const [chips, problem, strip] = [h(".chips"), h("div", { role: "alert" }), pauseStrip()];
  const sendButton = iconButton("Send", "send", submit, "primary round");
  const stopButton = iconButton("Stop", "stop", stopTurn, "solid round");
  const enqueue = button("Enqueue", submit);
  const box = h(
    ".composer",
    chips,
    field,
    h(
      ".composer-foot",
      meter(),
      h("span.grow"),
      microphone(context),
      enqueue,
      stopButton,
      sendButton,
    ),
  );
  /** While an old message is edited: that message, and the draft that it displaced. */
  let editing = null;
  let [dismissedScreen, presentAt, typing] = [null, -Infinity, null];

  function context() {
    const { screen } = state;
    return screen && screen !== dismissedScreen ? { screen: screen.name, url: screen.url } : null;
  }

  function submit() {
    const text = field.value.trim();
    if (!text) return;
    send(text, {
      context: editing ? editing.message.context : context(),
      edits: editing?.message.id,
    });
    fill(problem);
    stopEditing();
  }

  function stopEditing() {
    const draft = editing?.draft ?? "";
    editing = null;
    setText(draft);
  }

  function setText(text) {
    field.value = text;
    changed();
    if (hasKeyboard() || text) field.focus();
  }

  function changed() {
    inTab.set("draft", editing?.draft ?? field.value);
    field.style.height = "auto";
    if (field.value && field.scrollHeight) field.style.height = `${field.scrollHeight}px`;
    update();
  }

  const chip = (symbol, text, label, drop) =>
    h("span.pill", icon(symbol), h("span", text), iconButton(label, "close", drop));
  const paintChips = painter(chips, (isEditing, screen) => [
    isEditing &&
      chip("edit", "Editing: this runs again as a new message", "Stop editing", stopEditing),
    !isEditing &&
      screen &&
      chip("screen", `On: ${screen}`, "Leave this screen out", () => {
        dismissedScreen = state.screen;
        setText(field.value);
      }),
  ]);

  function update() {
    const hadFocus = [box, strip].some((part) => part.contains(document.activeElement));
    const hasText = Boolean(field.value.trim());
    box.hidden = isPaused();
    sendButton.hidden = isWorking();
    sendButton.ariaDisabled = String(!hasText);
    stopButton.hidden = !isWorking();
    enqueue.hidden = !(isWorking() && hasText);
    paintChips(Boolean(editing), context()?.screen);
    if (hadFocus && document.activeElement.closest("[hidden]")) focus();
  }

  function focus() {
    if (place !== "page" && !document.hasFocus()) return; // it is the app's, around our frame
    if (isPaused()) strip.querySelector("button").focus();
    else if (hasKeyboard()) field.focus();
  }

  /** Typing is presence, and a reason to start the brain. An open tab is neither. */
  function noteTyping() {
    clearTimeout(typing);
    typing = setTimeout(() => setListening(false), TYPING_MS);
    setListening(true);
    if (performance.now() - presentAt < PRESENCE_MS) return;
    presentAt = performance.now();
    Promise.allSettled([post("/presence"), post("/warm")]);
  }

  field.addEventListener("input", () => {
    changed();
    noteTyping();
  });
  field.addEventListener("keydown", (event) => {
    if (event.key !== "Escape" || !editing) return;
    event.preventDefault();
    stopEditing();
  });
  if (hasKeyboard()) onEnter(field, submit);
  box.addEventListener(
    "click",
    ({ target }) => target.matches(".composer, .grow") && field.focus(),
  );

  on("loaded", changed);
  on("turn.changed app-screen", update);
  on("compose", focus);
  on("suggest", (text) => setText([field.value, text].filter(Boolean).join("\n\n")));
  on("edit", (message) => {
    editing = { message, draft: editing?.draft ?? field.value };
    setText(message.text);
  });
  on("refused", ({ message, error }) => {
    setText([message.text, field.value].filter(Boolean).join("\n\n"));
    fill(
      problem,
      h(
        ".strip.bad",
        icon("alert"),
        h("p.grow", `Not sent. ${error.message}`),
        error.status !== 409 && askAboutErrorButton(error.message),
      ),
    );
  });

  update();
  return h(".dock", h(".column", obstacle(), problem, queue(), workingLine(), strip, box));
}

function setListening(listening) {
  if (state.listening === listening) return;
  state.listening = listening;
  emit("listening");
}
