// What the owner has typed and not yet sent or saved. Each tab has its own drafts, which outlive a
// redraw, a reload and the tab itself: a page that opens later takes over those of closed tabs.

import { inBrowser, inTab, newId } from "./storage.js";

const tab = inTab.get("tab") ?? newId();
const keyOf = (owner, name) => `draft.${owner}.${name}`;
const names = new WeakMap();
let closedTabs = [];

/** An open tab holds a lock of its own name. */
export async function findClosedTabs() {
  // A clone of a tab gets a copy of its storage, so the name is there only between two pages.
  inTab.set("tab", null);
  addEventListener("pageshow", () => inTab.set("tab", null));
  addEventListener("pagehide", () => inTab.set("tab", tab));
  const owners = new Set(inBrowser.keys("draft.").map((key) => key.split(".")[1]));
  try {
    for (const { name } of (await navigator.locks.query()).held) owners.delete(name);
    navigator.locks.request(tab, { mode: "shared" }, () => new Promise(() => {}));
  } catch {
    // With no locks, an open tab's drafts are taken too, and it still has them in its fields.
  }
  owners.delete(tab);
  closedTabs = [...owners];
}

/** Null forgets the draft. */
export const keepDraft = (name, value) => inBrowser.set(keyOf(tab, name), value);

/** Takes this tab's draft out of storage, then that of each closed tab. */
export function* takeDrafts(name) {
  for (const owner of [tab, ...closedTabs]) {
    const value = inBrowser.get(keyOf(owner, name));
    inBrowser.set(keyOf(owner, name), null);
    if (value !== null) yield value;
  }
}

export function draftOf(name) {
  const [draft = null] = takeDrafts(name);
  keepDraft(name, draft);
  return draft;
}

/** Puts a field's draft back in it, and keeps what is typed there until `forgetDraft`. */
export function drafted(name, field) {
  const property = field.type === "checkbox" ? "checked" : "value";
  field[property] = draftOf(name) ?? field[property];
  names.set(field, name);
  field.addEventListener("input", () => keepDraft(name, field[property]));
  return field;
}

export const forgetDraft = (field) => keepDraft(names.get(field), null);

/** Give a field's text to `action`, and take it out once that has worked. Later typing stays. */
export async function submitDraft(field, action) {
  const text = field.value;
  await action(text);
  if (field.value.startsWith(text)) field.value = field.value.slice(text.length);
  keepDraft(names.get(field), field.value || null);
}
