// The messages that the owner is writing. The composer shows the first, and the others wait behind
// it. Each is { text }, with `edits` if it takes the place of an earlier message, and any
// `context` that it already has.

import { keepDraft, takeDrafts } from "../core/drafts.js";
import { inTab } from "../core/storage.js";

export function writing() {
  let drafts = [];

  /** Plain texts that follow each other become one, and the last draft is always plain. */
  function set(next) {
    drafts = [];
    for (const draft of [...next, { text: "" }]) {
      const before = drafts.at(-1);
      if (!before || before.edits || draft.edits) drafts.push({ ...draft });
      else before.text = [before.text, draft.text].filter(Boolean).join("\n\n");
    }
    drafts = drafts.filter((draft) => draft.edits || draft.text || draft === drafts.at(-1));
    keep();
  }

  function type(text) {
    drafts[0] = text || drafts[0].edits ? { ...drafts[0], text } : { text };
    keep();
  }

  const keep = () => keepDraft("messages", drafts.some(({ text }) => text) ? drafts : null);

  // The first release kept one text in the tab.
  set([...takeDrafts("messages"), { text: inTab.get("draft") ?? "" }].flat());
  inTab.set("draft", null);

  return {
    current: () => drafts[0],
    waiting: () => drafts.slice(1).filter(({ text }) => text).length,
    type,
    drop: () => set(drafts.slice(1)),
    putFirst: (first) => set([...first, ...drafts.filter((it) => it.text !== it.unedited)]),
  };
}
