// The messages that the owner is writing. The composer shows the first, and the others wait behind
// it. Each is { text }, with `edits` if it takes the place of an earlier message, and any
// `context` and `files` that it already has.

import { keepDraft, takeDrafts } from "../core/drafts.js";
import { inTab } from "../core/storage.js";

export const hasContent = ({ text, files }) => Boolean(text.trim() || files?.length);

const isBegun = ({ text, files }) => Boolean(text || files?.length);

export function writing() {
  let drafts = [];

  /** Plain texts that follow each other become one, and the last draft is always plain. */
  function set(next) {
    drafts = [];
    for (const draft of [...next, { text: "" }]) {
      const before = drafts.at(-1);
      if (!before || before.edits || draft.edits) {
        drafts.push({ ...draft });
      } else {
        before.text = [before.text, draft.text].filter(Boolean).join("\n\n");
        if (draft.files) before.files = [...(before.files ?? []), ...draft.files];
      }
    }
    drafts = drafts.filter((draft) => draft.edits || isBegun(draft) || draft === drafts.at(-1));
    keep();
  }

  function type(text) {
    const { edits, files } = drafts[0];
    drafts[0] = text || edits ? { ...drafts[0], text } : { text, files };
    keep();
  }

  /** An edit whose files have changed is no longer `unedited`. */
  function attach(files) {
    drafts[0] = { ...drafts[0], files, unedited: undefined };
    keep();
  }

  const keep = () => keepDraft("messages", drafts.some(isBegun) ? drafts : null);

  // The first release kept one text in the tab.
  set([...takeDrafts("messages"), { text: inTab.get("draft") ?? "" }].flat());
  inTab.set("draft", null);

  return {
    current: () => drafts[0],
    waiting: () => drafts.slice(1).filter(isBegun).length,
    type,
    attach,
    drop: () => set(drafts.slice(1)),
    putFirst: (first) => set([...first, ...drafts.filter((it) => it.text !== it.unedited)]),
  };
}
