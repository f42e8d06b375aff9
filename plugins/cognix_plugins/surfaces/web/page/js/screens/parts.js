// What the screens are made of.

import { patch } from "../core/api.js";
import { whileShown } from "../core/bus.js";
import { announce, askButton, attempt, button, iconButton } from "../core/controls.js";
import { fill, h } from "../core/dom.js";
import { state } from "../core/state.js";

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

/** The rows, or if there are none, what to do about that. */
export function rowsOr(items, emptyText, question) {
  return items.length ? rows(items) : empty(emptyText, question);
}

export const empty = (text, question) => h(".empty", h("p", text), askButton(question));

export const toggle = (checked, onchange) =>
  h("input.switch", { type: "checkbox", role: "switch", checked, onchange });

export const textField = (placeholder) => h("input.field", { placeholder, spellcheck: "false" });

export const textOrNull = (value) => value.trim() || null;

export function select(options, value) {
  return h(
    "select.field",
    { value },
    Object.entries(options).map(([key, text]) => h("option", { value: key }, text)),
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

/** Ties a control to a setting: it saves when changed, and follows changes from elsewhere. */
export function bound(control, read, changes) {
  const property = control.type === "checkbox" ? "checked" : "value";
  const show = () => (control[property] = read(state.settings) ?? "");
  const isTyping = () => control === document.activeElement && property === "value";
  control.addEventListener("change", () =>
    attempt(async () => {
      try {
        if (!control.checkValidity()) throw new Error(control.validationMessage);
        await patch("/settings", changes(control[property]));
        announce("Saved");
      } catch (error) {
        if (control.type === "checkbox") show();
        throw error;
      }
    }),
  );
  whileShown(control, "settings.changed loaded", () => isTyping() || show());
  show();
  return control;
}

export function setting(key, title, detail, control = toggle(), parse = (value) => value) {
  return labelled(
    title,
    detail,
    bound(
      control,
      (settings) => settings[key],
      (value) => ({ [key]: parse(value) }),
    ),
  );
}

export const pauseSetting = () =>
  setting("paused", "Pause", "Hold notices and automations until you switch this off.");
