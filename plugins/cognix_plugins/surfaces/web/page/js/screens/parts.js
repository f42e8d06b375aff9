// What the screens are made of.

import { patch } from "../core/api.js";
import { whileShown } from "../core/bus.js";
import {
  announce,
  askButton,
  attempt,
  button,
  copyButton,
  iconButton,
  offer,
} from "../core/controls.js";
import { fill, h, keyed } from "../core/dom.js";
import { readNumber, writeNumber } from "../core/numbers.js";
import { isRepeat } from "../core/presses.js";
import { state } from "../core/state.js";
import { SETTINGS, rewording } from "../core/words.js";

const SAVED_MS = 3000;
let labels = 0;

export const section = (title, ...content) =>
  h("section.section", title && h("h2", title), content);

export const rows = (...content) => h(".rows", content);

export function row(title, detail, ...controls) {
  return h(
    ".row",
    h(".grow", h("p.plain", title), detail && h("p.quiet.small", detail)),
    h(".actions", controls),
  );
}

/** A row whose title is the label of its control. */
export function labelled(title, detail, control) {
  control.id = `control-${++labels}`;
  return row(h("label", { for: control.id }, title), detail, control);
}

/** A row for each record, or if there are none, what to do about that. */
export function rowsOr(records, draw, emptyText, question) {
  const drawn = records.map((record) => keyed(record, draw(record)));
  return records.length ? rows(drawn) : empty(emptyText, question);
}

export const empty = (text, question) =>
  keyed(text, h(".empty", h("p", text), askButton(question)));

export const toggle = (checked, onchange) =>
  h("input.switch", { type: "checkbox", role: "switch", checked, onchange });

export const textField = (placeholder) => h("input.field", { placeholder, spellcheck: "false" });

/** A field of the type "number" would drop a comma, and take letters for nothing at all. */
export const numberField = (placeholder) =>
  h("input.field", { placeholder, inputmode: "decimal", autocomplete: "off" });

export const textOrNull = (value) => value.trim() || null;

export function select(options, value) {
  return h(
    "select.field",
    { value },
    Object.entries(options).map(([key, text]) => h("option", { value: key }, text)),
  );
}

export function linkField(link) {
  return h(
    ".actions",
    h("input.field.grow", { readonly: true, value: link, "aria-label": "Link" }),
    copyButton("Copy link", () => link),
  );
}

/** Deleting takes two presses. */
export function deleteButton(label, action) {
  const node = h("span");
  const sure = button(label, action, { look: "danger" });
  const first = iconButton(label, "trash", () => {
    fill(node, sure);
    sure.onblur = () => setTimeout(() => fill(node, first), 200);
  });
  return fill(node, first);
}

/**
 * Ties a control to a setting: it saves when changed, and follows changes from elsewhere. A text
 * that could not be saved stays, and is marked as such.
 */
export function bound(control, read, changes, onSaved) {
  const property = control.type === "checkbox" ? "checked" : "value";
  const isText = control.type === "text";
  const unsaved = h("span.caution", "Not saved");
  const done = h("span.tag.good", "Saved");
  const show = () => (control[property] = read(state.settings) ?? "");
  const isInUse = () => isText && (control === document.activeElement || control.ariaInvalid);
  let [refusedText, doneTimer] = [null, null];

  async function save() {
    const [value, before] = [control[property], state.settings];
    let names = [];
    for (const mark of [unsaved, done]) mark.remove();
    control.ariaInvalid = refusedText = null;
    try {
      const changed = changes(value);
      names = Object.keys(changed);
      const saved = await patch("/settings", changed);
      if (control[property] === value) control[property] = read(saved) ?? "";
      showSaved();
      onSaved?.(before, saved);
    } catch (error) {
      if (isText) {
        [control.ariaInvalid, refusedText] = ["true", value];
        control.after(unsaved);
      } else show();
      const fields = names.map((name) => ({ name, label: control.labels[0]?.textContent ?? name }));
      rewording(fields)(error);
    }
  }

  /** A switch shows that by itself. */
  function showSaved() {
    announce("Saved");
    if (property === "checked") return;
    control.before(done);
    clearTimeout(doneTimer);
    doneTimer = setTimeout(() => done.remove(), SAVED_MS);
  }

  control.addEventListener("change", () => attempt(save));
  // The browser tells of no change when the same text is tried again.
  control.addEventListener("keydown", (event) => {
    if (event.key === "Enter" && control.value === refusedText && !isRepeat(event)) attempt(save);
  });
  whileShown(control, "settings.changed loaded", () => isInUse() || show());
  show();
  return control;
}

export function setting(key, detail, control = toggle(), parse = (value) => value) {
  const read = (settings) => settings[key];
  return labelled(
    SETTINGS[key],
    detail,
    bound(control, read, (value) => ({ [key]: parse(value) })),
  );
}

/** The switch of one name in a setting that has many, such as `hosts`. */
export const switchIn = (key, name) =>
  bound(
    toggle(),
    (settings) => settings[key][name] ?? true,
    (on) => ({ [key]: { [name]: on } }),
  );

/** Emptying the field lifts the cap, which is said aloud and can be undone. */
export function capSetting(key, title, detail, { integer = false } = {}) {
  const read = (settings) => writeNumber(settings[key]);
  const changes = (text) => ({
    [key]: readNumber(title, integer ? text : text.replace(/^\s*\$(?=\s*\d)/, ""), { integer }),
  });
  const field = numberField("No cap");
  const tell = (before, after) => {
    if (before[key] === null || after[key] !== null) return;
    const undo = async () => {
      await patch("/settings", { [key]: before[key] });
      field.value = read(before);
    };
    offer(`${title}: there is no cap now.`, "Undo", undo);
  };
  return labelled(title, detail, bound(field, read, changes, tell));
}

export const pauseSetting = () =>
  setting("paused", "Hold notices and automations until you switch this off.");

export const agentCapSetting = () =>
  capSetting(
    "agent_cap_usd",
    SETTINGS.agent_cap_usd,
    "In dollars. A coding agent that has spent this much stops and asks.",
  );
