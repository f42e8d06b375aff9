// Notes when each control last appeared, moved or changed its meaning.
//
// A control's meaning is its label and whether it is checked, unless `data-meaning` gives another.
// Scrolling moves nothing. A scroll that comes with a change of layout does, since that is how the
// thread keeps to its end, and how one card slides into the place of another.

export const PRESSABLE =
  "button, a[href], summary, [type=checkbox], [type=radio], [role=button], [role=option]";
const SLACK_PX = 4;

/**
 * For each control that is shown: its `box` and `meaning`, `changedAt` and `movedAt`, the `anchor`
 * where it last came to rest, and the scrollers that it is `within`.
 */
export const shown = new Map();
const scrollers = new WeakMap();

/** Measure every control, and bring `shown` up to date. */
export function measure() {
  const [now, before, scrolls] = [performance.now(), new Map(shown), new Map()];
  shown.clear();
  for (const control of document.querySelectorAll(PRESSABLE)) {
    if (!control.checkVisibility()) continue;
    const [box, meaning] = [control.getBoundingClientRect(), meaningOf(control)];
    const known = before.get(control);
    const seen = known ?? { anchor: box, movedAt: -Infinity, within: scrollersAround(control) };
    for (const scroller of seen.within) {
      if (!scrolls.has(scroller)) scrolls.set(scroller, scrollSinceMeasured(scroller));
      const scroll = scrolls.get(scroller);
      if (known && scroll) seen.anchor = shifted(seen.anchor, scroll);
    }
    if (meaning !== seen.meaning) seen.changedAt = now;
    if (hasLeft(seen.anchor, box)) {
      seen.anchor = box;
      if (isOnScreen(box)) seen.movedAt = now;
    }
    shown.set(control, Object.assign(seen, { box, meaning }));
    before.delete(control);
  }
  for (const gone of before.values()) uncover(gone.box, now);
}

/** A press that was meant for a control that has gone must not reach the one beneath it. */
function uncover(place, now) {
  if (!isOnScreen(place)) return;
  for (const seen of shown.values()) if (overlap(seen.box, place, -SLACK_PX)) seen.movedAt = now;
}

export const overlap = (one, other, margin) =>
  one.left - margin < other.right &&
  other.left - margin < one.right &&
  one.top - margin < other.bottom &&
  other.top - margin < one.bottom;

export function meaningOf(control) {
  const { dataset, ariaLabel, textContent, checked } = control;
  return dataset.meaning ?? `${ariaLabel ?? textContent} ${checked}`;
}

const isOnScreen = (box) => box.bottom > 0 && box.top < innerHeight;

const shifted = (box, { x, y }) => new DOMRect(box.x - x, box.y - y, box.width, box.height);

/** A control that only grows or shrinks at one side is where it was. */
function hasLeft(anchor, box) {
  const differs = (side) => Math.abs(anchor[side] - box[side]) > SLACK_PX;
  return (differs("top") && differs("bottom")) || (differs("left") && differs("right"));
}

function scrollersAround({ parentElement: parent }) {
  if (!parent) return [];
  const outer = scrollersAround(parent);
  return getComputedStyle(parent).overflow === "visible" ? outer : [parent, ...outer];
}

/** How far it was scrolled. Null if it was not, or if its layout has changed too. */
function scrollSinceMeasured(scroller) {
  const { scrollLeft: x, scrollTop: y, scrollHeight, clientHeight } = scroller;
  const [last, size] = [scrollers.get(scroller), `${scrollHeight} ${clientHeight}`];
  scrollers.set(scroller, { x, y, size });
  const isScroll = last?.size === size && (x !== last.x || y !== last.y);
  return isScroll ? { x: x - last.x, y: y - last.y } : null;
}
