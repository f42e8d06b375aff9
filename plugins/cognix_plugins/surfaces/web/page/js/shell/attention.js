// Shows, wherever the owner is, that a card waits or a notice has come: in a toast, on a badge and
// in the tab's title.

import { emit, on } from "../core/bus.js";
import { button, toast } from "../core/controls.js";
import { h, write } from "../core/dom.js";
import { onMood } from "../core/mood.js";
import { currentScreen, go } from "../core/navigation.js";
import { state, waitingCards } from "../core/state.js";
import { followNotices, unseenNotices } from "../core/unseen.js";
import { titleWords } from "../thread/calls.js";
import { headingOf } from "../thread/notice.js";

const isOnThread = () => currentScreen() === "thread";
const isPageInSight = () => !document.hidden && state.isOpen;

/** How many things there are to look at. */
export const dueCount = () => waitingCards().length + unseenNotices().length;

export function drawAttention() {
  const known = new Set();
  let shown = null;

  function tell(text, lead, isOver) {
    if (!isPageInSight()) return;
    const show = () => {
      go("thread");
      emit(...lead);
    };
    shown = { node: toast(h("span.clamped", text), button("Show", show)), isOver };
  }

  followNotices(() => isPageInSight() && isOnThread() && state.isAtEnd);
  on("news", ({ notice }) => {
    const lead = notice.kind === "digest" ? `${headingOf(notice)}: ` : "";
    const words = `${lead}${notice.lines.at(-1).text}`;
    tell(words, ["latest"], () => !unseenNotices().length);
  });
  on("action.changed", (action) => {
    const { id, state: standing } = action;
    if (standing !== "pending" || known.has(id)) return;
    known.add(id);
    const isOver = () => isOnThread() || state.actions.get(id)?.state !== "pending";
    if (!isOver()) tell(`A card waits for you: ${titleWords(action)}`, ["lead", id], isOver);
  });
  onMood((pose) => {
    const notices = unseenNotices().length;
    const name = pose === "needs-you" ? "● Cognix needs you" : "Cognix";
    const title = notices ? `(${notices}) ${name}` : name;
    if (document.title !== title) document.title = title;
    if (!shown?.isOver()) return;
    shown.node.remove();
    shown = null;
  });
}

/** For a control that leads to the thread. The face beside it says the same in words. */
export function badge() {
  const node = h("span.badge", { "aria-hidden": "true" });
  onMood(() => write(node, dueCount() ? String(dueCount()) : ""));
  return node;
}
