// Where the owner writes. Stop takes Send's place while Cognix works, and typing adds Enqueue.
// A pause takes the place of an empty composer, and never of one that is in use.

import { post } from "../core/api.js";
import { emit, on } from "../core/bus.js";
import { askAboutErrorButton, attempt, button, iconButton, onEnter } from "../core/controls.js";
import { fill, h, painter } from "../core/dom.js";
import { count } from "../core/format.js";
import { icon } from "../core/icons.js";
import { send, stopTurn } from "../core/outbox.js";
import { hasKeyboard, place } from "../core/place.js";
import { isWorking, state } from "../core/state.js";
import { discard, store } from "../core/uploads.js";
import { worded } from "../core/words.js";
import { microphone } from "../voice/microphone.js";
import { attachmentChip, fileInlets, joined } from "./attaching.js";
import { changeToUndo, undo } from "./decisions.js";
import { meter } from "./meter.js";
import { obstacle } from "./obstacle.js";
import { isPaused, offerBack, pauseStrip, queue, toCardButton, workingLine } from "./progress.js";
import { hasContent, writing } from "./writing.js";

const PRESENCE_MS = 30_000;
const TYPING_MS = 2000;
const UNDO = /^\/undo(?:\s+(\S+))?$/i;

export function composer() {
  const drafts = writing();
  const field = h("textarea", {
    rows: 1,
    placeholder: "Ask Cognix",
    "aria-label": "Message",
    value: drafts.current().text,
  });
  const [chips, problem, strip] = [h(".chips"), h("div", { role: "alert" }), pauseStrip()];
  const sendButton = iconButton("Send", "send", submit, "primary round");
  const stopButton = iconButton("Stop", "stop", () => stopTurn(), "solid round");
  const enqueue = button("Enqueue", submit);
  const attached = h(".attachments");
  const toCard = toCardButton();
  const box = h(
    ".composer",
    chips,
    attached,
    field,
    h(
      ".composer-foot",
      fileInlets(field, attach, showProblem),
      meter(),
      toCard,
      h("span.grow"),
      microphone(context),
      enqueue,
      stopButton,
      sendButton,
    ),
  );
  let isInUse = false;
  let [dismissedScreen, presentAt, typing] = [null, -Infinity, null];

  function context() {
    const { screen } = state;
    return screen && screen !== dismissedScreen ? { screen: screen.name, url: screen.url } : null;
  }

  function submit() {
    const draft = drafts.current();
    const { text, edits, files, context: itsOwn } = draft;
    if (!hasContent(draft) && (edits || !drafts.waiting())) return;
    drafts.drop();
    const command = !edits && !files?.length && UNDO.exec(text.trim());
    if (command) attempt(() => undoChange(command[1]));
    else if (hasContent(draft))
      send(text.trim(), { context: itsOwn ?? (edits ? null : context()), edits, files });
    fill(problem);
    showDraft();
  }

  const attachments = () => drafts.current().files ?? [];

  function attach(files) {
    const [all, problems] = joined(attachments(), files);
    drafts.attach(all);
    if (problems.length) showProblem(`Not attached. ${problems.join(" ")}`);
    else fill(problem);
    showDraft();
  }

  async function detach(attachment) {
    const nameOf = ({ key, id }) => key ?? id;
    drafts.attach(attachments().filter((it) => nameOf(it) !== nameOf(attachment)));
    showDraft();
    await discard(attachment);
  }

  /** A chip says why its file has not gone, and sending tries again. */
  function upload() {
    Promise.allSettled(attachments().map(store));
    emit("upload");
  }

  function showProblem(words, help) {
    fill(problem, h(".strip.bad", icon("alert"), h("p.grow", worded(words)), help));
  }

  function stopEditing() {
    const draft = drafts.current();
    if (draft.text !== draft.unedited) offerBack("The edit was dropped.", draft);
    drafts.drop();
    showDraft();
  }

  function rewrite(messages) {
    // Whether a new message names the app's screen is for its chip to say.
    const draftOf = ({ text, edits, context, files }) =>
      edits || !context?.screen ? { text, edits, context, files } : { text, files };
    drafts.putFirst(messages.map(draftOf));
    showDraft();
  }

  function showDraft() {
    field.value = drafts.current().text;
    changed();
    upload();
    if (hasKeyboard() || field.value) field.focus();
  }

  function changed() {
    field.style.height = "auto";
    if (field.value && field.scrollHeight) field.style.height = `${field.scrollHeight}px`;
    update();
  }

  const chip = (symbol, text, label, drop) =>
    h("span.pill", icon(symbol), h("span", text), iconButton(label, "close", drop));
  const paintChips = painter(chips, (isEditing, screen, waiting) => [
    isEditing &&
      chip("edit", "Editing: this runs again as a new message", "Stop editing", stopEditing),
    !isEditing &&
      screen &&
      chip("screen", `On: ${screen}`, "Leave this screen out", () => {
        dismissedScreen = state.screen;
        showDraft();
      }),
    waiting > 0 && h("span.quiet.small", ` ${count(waiting, "other draft")} kept for afterwards`),
  ]);
  const paintAttached = painter(attached, (all) => all.map((it) => attachmentChip(it, detach)));

  function update() {
    const hadFocus = [box, strip].some((part) => part.contains(document.activeElement));
    const canSend = hasContent(drafts.current());
    const isEditing = Boolean(drafts.current().edits);
    isInUse = Boolean(field.value) || canSend || isEditing || (isInUse && isPaused());
    box.hidden = isPaused() && !isInUse;
    [strip.hidden, toCard.hidden] = [!box.hidden, !isPaused()];
    // While a card waits, only the service knows whether a message will queue: a "yes" does not.
    sendButton.hidden = isWorking() || state.turn.state === "waiting_credential";
    sendButton.disabled = !canSend;
    stopButton.hidden = !isWorking();
    stopButton.dataset.meaning = `Stop ${state.turn.turn}`;
    enqueue.hidden = !(sendButton.hidden && canSend);
    paintAttached(attachments());
    paintChips(isEditing, context()?.screen, drafts.waiting());
    if (hadFocus && document.activeElement.closest("[hidden]")) focus();
  }

  function focus() {
    if (place !== "page" && !document.hasFocus()) return; // it is the app's, around our frame
    if (box.hidden) strip.querySelector("button").focus();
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

  /** What the owner begins to type just as a pause hides the composer brings it back. */
  function catchTyping({ key, target, ctrlKey, metaKey }) {
    const isText = ctrlKey || metaKey ? key === "v" : /^\S$|^(Dead|Process)$/u.test(key);
    if (!isText || !strip.checkVisibility() || target.matches(":read-write")) return;
    isInUse = true;
    update();
    field.focus();
  }

  addEventListener("keydown", catchTyping);
  field.addEventListener("input", () => {
    drafts.type(field.value);
    changed();
    noteTyping();
  });
  field.addEventListener("keydown", (event) => {
    if (event.key !== "Escape" || !drafts.current().edits) return;
    event.preventDefault();
    stopEditing();
  });
  if (hasKeyboard()) onEnter(field, submit);
  box.addEventListener(
    "click",
    ({ target }) => target.matches(".composer, .grow") && field.focus(),
  );

  on("loaded", changed);
  on("loaded online", upload);
  on("turn.changed app-screen", update);
  on("compose", focus);
  on("suggest", (text) => {
    if (!field.value.endsWith(text)) drafts.type([field.value, text].filter(Boolean).join("\n\n"));
    showDraft();
  });
  on("edit", ({ id, text, context, files }) => {
    drafts.putFirst([{ text, context, files, edits: id, unedited: text }]);
    showDraft();
  });
  on("rewrite", (message) => rewrite([message]));
  on("refused", ({ messages, error }) => {
    rewrite(messages);
    const help = error.status !== 409 && askAboutErrorButton(error.message);
    showProblem(`Not sent. ${error.message}`, help);
  });
  on("card-too-large", () =>
    showProblem("A plan is too large to show in PiCode. Run “cognix open” to see it."),
  );

  update();
  return h(".dock", h(".column", obstacle(), problem, queue(), workingLine(), strip, box));
}

async function undoChange(id) {
  const action = await changeToUndo(id);
  if (!action.undo_card) await undo(action);
  else emit("lead", action.undo_card);
}

function setListening(listening) {
  if (state.listening === listening) return;
  state.listening = listening;
  emit("listening");
}
