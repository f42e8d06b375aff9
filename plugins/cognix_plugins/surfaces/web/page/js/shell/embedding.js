// What passes between the drawer and the app around it. The app may name its screen and suggest a
// question. It learns the face's state, how many things wait, and where the owner asked to be
// shown: never any text.

import { emit, on } from "../core/bus.js";
import { onMood } from "../core/mood.js";
import { go } from "../core/navigation.js";
import { startOver } from "../core/presses.js";
import { state } from "../core/state.js";
import { onShortcut } from "../drawer/shortcut.js";
import { dueCount } from "./attention.js";

const LONGEST_NAME = 80;
const LONGEST_TEXT = 2000;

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
    } else if (data?.type === "suggest") {
      go("thread");
      emit("suggest", String(data.text).slice(0, LONGEST_TEXT));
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
  onMood((pose, text) => {
    const face = state.settings.show_face !== false;
    const message = { type: "mood", pose, text, face, due: dueCount() };
    if (JSON.stringify(message) !== told) tell(message);
    told = JSON.stringify(message);
  });
  tell({ type: "ready" });
}
