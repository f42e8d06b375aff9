// Guards against clickjacking. An embedding page can cover, fade, crop or shrink the drawer, so a
// click there counts as consent only if the browser has vouched for the whole frame for a while.

import { h } from "./dom.js";
import { place } from "./place.js";

const STEADY_MS = 500;
const SMALLEST = { width: 300, height: 420 };
let visibleSince = Infinity;

// A browser that cannot vouch has no `isVisible`.
const note = (entries) => {
  for (const entry of entries) {
    const whole = entry.isVisible && entry.intersectionRatio > 0.99;
    visibleSince = whole ? Math.min(visibleSince, performance.now()) : Infinity;
  }
};
const observer = new IntersectionObserver(note, {
  trackVisibility: true,
  delay: 100,
  threshold: 0.99,
});

/** The browser would count our own menus as cover, so it vouches for a clear pane above them. */
const pane = h(".pane", { popover: "manual" });

function raisePane() {
  pane.hidePopover();
  pane.showPopover();
}

if (place === "drawer") {
  document.documentElement.appendChild(pane).showPopover();
  observer.observe(pane);
  const onToggle = ({ target }) => target === pane || requestAnimationFrame(raisePane);
  addEventListener("beforetoggle", onToggle, { capture: true });
  addEventListener("resize", () => (visibleSince = Math.max(visibleSince, performance.now())));
}

export function inPlainSight() {
  if (place !== "drawer") return true;
  note(observer.takeRecords());
  return (
    innerWidth >= SMALLEST.width &&
    innerHeight >= SMALLEST.height &&
    performance.now() - visibleSince >= STEADY_MS
  );
}
