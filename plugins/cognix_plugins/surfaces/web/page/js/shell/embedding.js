// What passes between the drawer and the app around it. The app may name its screen and suggest a
// question. It learns the face's state, how many things wait, that something was changed, and where
// the owner asked to be shown: never any text.

import { emit, on, once } from "../core/bus.js";
import { onMood } from "../core/mood.js";
import { go } from "../core/navigation.js";
import { startOver } from "../core/presses.js";
import { state } from "../core/state.js";
import { onShortcut } from "../drawer/shortcut.js";
import { dueCount } from "./attention.js";

const LONGEST_NAME = 80;
const LONGEST_TEXT = 2000;
const LEAVE_A_MARK = ["applied", "undone", "unknown"];

export function talkToApp() {
  let told = "";
  // Any origin: the browser has already checked the app's against the owner's list.
  const tell = (message) => parent.postMessage(message, "*");

  addEventListener("message", ({ source, origin, data }) => {
    if (source !== parent) return;
    if (data?.type === "screen") {
      const [name, url] = [
        String(data.name).slice(0, LONGEST_NAME),
        String(data.url).slice(0, LONGEST_TEXT),
      ];
      if (name !== state.screen?.name || url !== state.screen?.url)
        state.screen = { name, url, origin };
      emit("app-screen");
    } else if (data?.type === "suggest" && state.connection !== "signed-out") {
      go("thread");
      emit("suggest", String(data.text).slice(0, LONGEST_TEXT));
      tell({ type: "suggested" });
    } else if (data?.type === "panel") {
      state.isOpen = Boolean(data.isOpen);
      emit("sight");
    } else if (data?.type === "opened") {
      startOver();
      window.focus();
      emit("compose");
    }
  });
  onShortcut(() => emit("close"));

  on("close", () => tell({ type: "close" }));
  on("show", (link) => tell({ type: "show", ...link }));
  onChange(() => tell({ type: "changed" }));
  onMood((pose, text) => {
    const face = state.settings.show_face !== false;
    const message = { type: "mood", pose, text, face, due: dueCount() };
    if (JSON.stringify(message) !== told) tell(message);
    told = JSON.stringify(message);
  });
  tell({ type: "ready" });
}

/** Calls `tell` once for each change or Undo that has ended, also if only a part of it ran. */
function onChange(tell) {
  const marks = new Map();
  const isNews = (action) => {
    if (!action.class || ["pending", "running"].includes(action.state)) return false;
    const states = (action.steps.length ? action.steps : [action]).map((it) => it.state);
    const mark = states.filter((it) => LEAVE_A_MARK.includes(it)).join();
    const before = marks.get(action.id) ?? "";
    marks.set(action.id, mark);
    return mark !== before;
  };
  const hasNews = () => [...state.actions.values()].filter(isNews).length > 0;
  once("loaded", () => {
    hasNews(); // the app has only just loaded too
    on("loaded", () => hasNews() && tell());
  });
  on("action.changed", (action) => isNews(action) && tell());
}
