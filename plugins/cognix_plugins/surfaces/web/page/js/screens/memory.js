// The facts that Cognix keeps.

import { get, patch, post, remove, route } from "../core/api.js";
import { button, iconButton, onEnter } from "../core/controls.js";
import { fill, h } from "../core/dom.js";
import { draftOf, drafted, forgetDraft, submitDraft } from "../core/drafts.js";
import { moment } from "../core/format.js";
import { live } from "../core/live.js";
import { rewording } from "../core/words.js";
import { overwriteGuard } from "./overwriting.js";
import { deleteButton, row, rowsOr, section } from "./parts.js";

export function memory() {
  const field = h("input.field.grow", {
    placeholder: "Something for Cognix to remember",
    "aria-label": "New fact",
  });
  const remember = () => submitDraft(field, (text) => post("/memory", { text }).catch(reword));
  const add = button("Add", remember, { look: "primary" });
  const facts = live("memory.changed", async () =>
    rowsOr(
      (await get("/memory")).memory,
      fact,
      "Nothing is remembered yet. Every brain is told what you add here.",
      "How does memory work?",
    ),
  );
  return section(
    null,
    h(
      ".actions",
      onEnter(drafted("fact", field), () => add.click()),
      add,
    ),
    facts,
  );
}

const reword = rewording([{ name: "text", label: "The fact" }]);

function fact({ id, text, created_at }) {
  const [node, draft] = [h("div"), `fact.${id}`];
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
    const guard = overwriteGuard(draft, { text }, [field]);
    const close = () => {
      guard.restart({ text });
      forgetDraft(field);
      show();
    };
    const change = async () => {
      const typed = field.value;
      const stored = (await get("/memory")).memory.find((each) => each.id === id);
      if (stored && !guard.allows({ text: typed }, stored)) return;
      const saved = await patch(route`/memory/${id}`, { text: typed }).catch(reword);
      if (field.value === typed) close();
      else guard.restart(saved, true);
    };
    const save = button("Save", change, { look: "primary" });
    fill(
      node,
      h(
        ".stack.padded",
        onEnter(drafted(draft, field), () => save.click()),
        guard.warning,
        h(".actions", save, button("Cancel", close)),
      ),
    );
    field.focus();
    return node;
  }
  return (draftOf(draft)?.trim() ?? text) === text ? show() : edit();
}
