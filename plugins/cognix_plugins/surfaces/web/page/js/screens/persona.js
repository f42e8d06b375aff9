// How Cognix speaks.

import { get, patch } from "../core/api.js";
import { whileShown } from "../core/bus.js";
import { button, toast } from "../core/controls.js";
import { h } from "../core/dom.js";
import { drafted, keepDraft } from "../core/drafts.js";
import { state } from "../core/state.js";
import { inBrowser } from "../core/storage.js";
import { overwriteGuard } from "./overwriting.js";
import { section } from "./parts.js";

/** The browser keeps what the last change replaced, for Undo: { saved, typed, by }. */
const BEFORE = "persona-before";

export function persona() {
  let saved = state.settings.persona;
  const field = h("textarea.field", { rows: 8, "aria-label": "Persona", value: saved });
  const unsaved = h("span.caution", "Not saved yet");
  const undoButton = button("Undo", undo, { symbol: "undo" });
  const guard = overwriteGuard("persona", { persona: saved }, [field]);

  /** Null is the default. */
  async function save(text) {
    const typed = field.value;
    const before = (await get("/settings")).persona;
    if (text !== null && !guard.allows({ persona: text }, { persona: before })) return;
    saved = (await patch("/settings", { persona: text })).persona;
    const replaced = { saved: before, typed: text === null ? typed : before, by: saved };
    if (replaced.saved !== saved || replaced.typed !== saved) inBrowser.set(BEFORE, replaced);
    show(field.value === typed ? saved : field.value);
    toast(text === null ? "The default persona is back." : "The persona is saved.");
  }

  async function undo() {
    const before = inBrowser.get(BEFORE);
    const typed = field.value === saved ? before.typed : field.value;
    saved = (await patch("/settings", { persona: before.saved })).persona;
    inBrowser.set(BEFORE, null);
    show(typed);
    toast("The earlier persona is back.");
  }

  function show(text) {
    field.value = text;
    keepDraft("persona", text === saved ? null : text);
    guard.restart({ persona: saved }, text !== saved);
    update();
  }

  /** A field with nothing unsaved shows what was saved elsewhere. */
  function follow() {
    if (field.value === saved) show((saved = state.settings.persona));
    else update();
  }

  function update() {
    unsaved.hidden = field.value === saved;
    undoButton.hidden = inBrowser.get(BEFORE)?.by !== state.settings.persona;
  }

  drafted("persona", field).addEventListener("input", update);
  whileShown(field, "settings.changed loaded", follow);
  update();
  return section(
    null,
    h(
      "p.quiet",
      "How Cognix speaks. It sets the tone, and changes nothing about what Cognix may do.",
    ),
    field,
    guard.warning,
    h(
      ".actions",
      button("Save", () => save(field.value), { look: "primary" }),
      button("Restore the default", () => save(null)),
      undoButton,
      unsaved,
    ),
  );
}
