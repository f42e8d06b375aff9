// The facts that Cognix keeps.

import { get, patch, post, remove, route } from "../core/api.js";
import { button, iconButton, onEnter } from "../core/controls.js";
import { fill, h } from "../core/dom.js";
import { moment } from "../core/format.js";
import { live } from "../core/live.js";
import { deleteButton, row, rowsOr, section } from "./parts.js";

export function memory() {
  const field = h("input.field.grow", {
    placeholder: "Something for Cognix to remember",
    "aria-label": "New fact",
  });
  const add = button(
    "Add",
    async () => {
      await post("/memory", { text: field.value });
      field.value = "";
    },
    { look: "primary" },
  );
  const facts = live("memory.changed", async () =>
    rowsOr(
      (await get("/memory")).memory.map(fact),
      "Nothing is remembered yet. Every brain is told what you add here.",
      "How does memory work?",
    ),
  );
  return section(
    null,
    h(
      ".actions",
      onEnter(field, () => add.click()),
      add,
    ),
    facts,
  );
}

function fact({ id, text, created_at }) {
  const node = h("div");
  const show = () =>
    fill(
      node,
      row(
        text,
        moment(created_at),
        iconButton("Edit", "edit", edit),
        deleteButton("Forget", () => remove(route`/memory/${id}`)),
      ),
    );
  function edit() {
    const field = h("textarea.field", { rows: 2, "aria-label": "Fact", value: text });
    const save = button("Save", () => patch(route`/memory/${id}`, { text: field.value }), {
      look: "primary",
    });
    fill(
      node,
      h(
        ".stack.padded",
        onEnter(field, () => save.click()),
        h(".actions", save, button("Cancel", show)),
      ),
    );
    field.focus();
  }
  return show();
}
