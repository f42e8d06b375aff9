// Keeps an editor from saving, unasked, over a change that was made elsewhere in the meantime.

import { fill, h } from "../core/dom.js";
import { draftOf, keepDraft } from "../core/drafts.js";

const same = (one, other) => JSON.stringify(one) === JSON.stringify(other);

/** `opened` is the record that `controls` were filled from. A draft remembers its own. */
export function overwriteGuard(name, opened, controls) {
  const key = `opened.${name}`;
  const warning = h(".stack", { role: "alert", hidden: true });
  let known = draftOf(key) ?? opened;
  for (const control of controls) control.addEventListener("input", () => keepDraft(key, known));

  /** Whether `changes` replace only what the owner has seen. If not, shows them the rest. */
  function allows(changes, stored) {
    const unseen = Object.keys(changes).filter(
      (field) => !same(stored[field], known[field]) && !same(stored[field], changes[field]),
    );
    if (!unseen.length) return true;
    known = { ...known, ...Object.fromEntries(unseen.map((field) => [field, stored[field]])) };
    keepDraft(key, known);
    fill(
      warning,
      h("p.caution", "Not saved: this was changed elsewhere. Save again to replace what it is now:"),
      unseen.map((field) => h("p.plain", String(stored[field] ?? "(empty)"))),
    );
    warning.hidden = false;
    return false;
  }

  /** The editor now starts from `stored`. `isEdited` says that it still holds unsaved typing. */
  function restart(stored, isEdited = false) {
    known = stored;
    keepDraft(key, isEdited ? known : null);
    warning.hidden = true;
  }

  return { warning, allows, restart };
}
