// What stands above the composer when Cognix cannot answer.

import { patch } from "../core/api.js";
import { emit, on } from "../core/bus.js";
import { button } from "../core/controls.js";
import { h, painter } from "../core/dom.js";
import { icon } from "../core/icons.js";
import { go } from "../core/navigation.js";
import { state } from "../core/state.js";
import { worded } from "../core/words.js";

const OFFLINE =
  "Cognix cannot be reached. If it has stopped, run `cognix` in a terminal. What you send is kept until it is back.";

export function obstacle() {
  const node = h(".obstacle", { role: "status" });
  const say = (text, action) => h(".strip", icon("alert"), h("p.grow", worded(text)), action);
  const paint = painter(node, (offline, loaded, off, brainless) => {
    if (offline)
      return say(
        loaded ? OFFLINE : `${OFFLINE} Cards and the rest of the thread show again then.`,
        button("Try now", () => emit("wake")),
      );
    if (off)
      return say(
        "Cognix is switched off.",
        button("Switch on", () => patch("/settings", { enabled: true })),
      );
    return (
      brainless &&
      say(
        "With no brain, Cognix can only search the docs, remind and watch.",
        button("Choose a brain", () => go("brains")),
      )
    );
  });
  on("*", () =>
    paint(
      state.connection === "offline",
      state.loaded,
      state.settings.enabled === false,
      state.status?.brain === null,
    ),
  );
  return node;
}
