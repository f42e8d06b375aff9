// How Cognix speaks.

import { patch } from "../core/api.js";
import { button, toast } from "../core/controls.js";
import { h } from "../core/dom.js";
import { state } from "../core/state.js";
import { section } from "./parts.js";

export function persona() {
  const field = h("textarea.field", {
    rows: 8,
    "aria-label": "Persona",
    value: state.settings.persona,
  });
  const save = async (value) => {
    field.value = (await patch("/settings", { persona: value })).persona;
    toast("The persona is saved.");
  };
  return section(
    null,
    h(
      "p.quiet",
      "How Cognix speaks. It sets the tone, and changes nothing about what Cognix may do.",
    ),
    field,
    h(
      ".actions",
      button("Save", () => save(field.value), { look: "primary" }),
      button("Restore the default", () => save(null)),
    ),
  );
}
