// Which notices the owner has not yet had before their eyes. The browser remembers the last message
// that they did, so a reload loses none, and what is read in one tab is read in all.

import { emit, on } from "./bus.js";
import { state } from "./state.js";
import { inBrowser } from "./storage.js";

const unseen = new Set();
/** How many things each notice told of when it was last heard of. */
const sizes = new Map();

const sizeOf = ({ notice }) => notice.lines.length + notice.more;
const stands = (message) => message?.notice.lines.some((line) => !line.resolved);
const latestId = () => [...state.messages.keys()].at(-1) ?? "";

/** Oldest first, and without those that have been resolved since. */
export const unseenNotices = () => [...unseen].map((id) => state.messages.get(id)).filter(stands);

/** Emits "news" with each notice that comes, or grows, while the end of the thread is not in sight. */
export function followNotices(isInSight) {
  function look() {
    if (!state.loaded || !isInSight()) return;
    inBrowser.set("seen", latestId());
    forget();
  }

  function forget() {
    if (!unseen.size) return;
    unseen.clear();
    emit("seen");
  }

  on("loaded", () => {
    if (inBrowser.get("seen") === null) inBrowser.set("seen", latestId());
    const [messages, last] = [[...state.messages.values()], inBrowser.get("seen")];
    const seen = messages.findIndex(({ id }) => id === last);
    unseen.clear();
    messages.forEach((message, index) => {
      if (message.notice) sizes.set(message.id, sizeOf(message));
      if (message.notice && index > seen) unseen.add(message.id);
    });
  });
  on("message.added message.changed", (message) => {
    if (!message.notice || sizeOf(message) <= sizes.get(message.id)) return;
    sizes.set(message.id, sizeOf(message));
    if (isInSight()) return;
    unseen.add(message.id);
    emit("news", message);
  });
  on("loaded message.added screen sight wake", look);
  addEventListener("storage", ({ key }) => {
    if (key?.endsWith(".seen") && inBrowser.get("seen") === latestId()) forget();
  });
}
