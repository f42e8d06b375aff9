// A browser has six connections to a host for all its tabs. So only the few tabs that were used last
// may hold one open for events, and the others ask from time to time.

import { emit } from "./bus.js";
import { isWorking } from "./state.js";
import { inBrowser, newId } from "./storage.js";

const LINES = 3;
const tab = newId();

const holders = () => inBrowser.get("lines") ?? [];
const others = () => holders().filter((holder) => holder !== tab);

export const hasLine = () => holders().includes(tab) && (!document.hidden || isWorking());

export function shareLines() {
  const take = () => {
    if (document.hidden || holders()[0] === tab) return;
    inBrowser.set("lines", [tab, ...others()].slice(0, LINES));
  };
  for (const name of ["focus", "pageshow", "pointerdown"]) addEventListener(name, take);
  addEventListener("visibilitychange", take, { capture: true });
  addEventListener("pagehide", () => inBrowser.set("lines", others()));
  addEventListener("storage", ({ key }) => {
    if (key !== null && !key.endsWith(".lines")) return;
    if (holders().length < LINES && !holders().includes(tab)) take();
    emit("lines");
  });
  take();
}
