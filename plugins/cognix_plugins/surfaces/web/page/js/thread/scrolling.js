// Tells the owner's scrolling from the browser's, which scrolls up whenever the content shrinks,
// even if it has grown again by the time that the scroll is reported.

const GESTURE_MS = 1000;
const UPWARD_KEYS = ["ArrowUp", "PageUp", "Home", "Tab"];

/** Gives a function that says, during a scroll event, whether a change of layout explains it. */
export function watchLayout(scroller) {
  let [isRedrawn, gestureAt] = [false, -Infinity];
  const gestures = {
    wheel: ({ deltaY }) => deltaY < 0,
    touchmove: () => true,
    keydown: ({ key }) => UPWARD_KEYS.includes(key),
    pointerdown: ({ target }) => target === scroller, // its scroll bar
  };
  for (const [name, scrollsUp] of Object.entries(gestures)) {
    const note = (event) => scrollsUp(event) && (gestureAt = performance.now());
    scroller.addEventListener(name, note, { passive: true });
  }
  // A frame reports its scroll events before it runs its animation callbacks.
  new MutationObserver(() => {
    if (!isRedrawn) requestAnimationFrame(() => (isRedrawn = false));
    isRedrawn = true;
  }).observe(document.body, {
    subtree: true,
    childList: true,
    attributeFilter: ["hidden", "open", "style"],
  });
  return () => isRedrawn && performance.now() - gestureAt > GESTURE_MS;
}
