// The words at the end of the thread, for a tab that is reloaded while Cognix cannot be reached.
// Only that tab stores them, and only until its next page has the thread or is signed out.

import { on } from "../core/bus.js";
import { h } from "../core/dom.js";
import { state } from "../core/state.js";
import { inTab } from "../core/storage.js";

const [MESSAGES, CHARACTERS] = [40, 20_000];

export function keepLastSeen() {
  const forget = () => inTab.set("seen", null);
  on("loaded", forget);
  on("connection", () => state.connection === "signed-out" && forget());
  addEventListener("pagehide", () => {
    if (!state.loaded || state.connection === "signed-out") return;
    const queued = state.queue.map(({ text }) => ({ role: "owner", text }));
    const seen = [...state.messages.values(), ...queued].filter(({ text }) => text);
    const words = ({ role, text }) => ({ role, text: text.slice(0, CHARACTERS) });
    inTab.set("seen", seen.slice(-MESSAGES).map(words));
  });
}

export const lastSeen = () =>
  (inTab.get("seen") ?? []).map(({ role, text }) =>
    role === "owner"
      ? h("article.owner", { "aria-label": "You" }, h("p.bubble", text))
      : h("article.reply", { "aria-label": "Cognix" }, h(".prose", h("p.plain", text))),
  );
