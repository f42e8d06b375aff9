// One press is one act. Every press on every control passes here first, and is refused if:
//
// - it repeats the last press: the same control, place or key, with nothing typed since;
// - the control has just appeared or changed its meaning, or, for a pointer, just moved;
// - the control is `aria-busy` with its last press.
//
// Such a control is `aria-disabled` meanwhile. A control needs no code of its own for any of this.

import { on } from "./bus.js";
import { h } from "./dom.js";
import { REPEAT_MS } from "./repeats.js";
import { PRESSABLE, meaningOf, measure, overlap, shown } from "./stillness.js";

const SETTLE_MS = 500;
const HOLD_MS = 500;
const SLIP_PX = 8;
const SIGN_MS = 1500;
const PRESSING_KEYS = ["Enter", " ", "Escape"];
const REST_OF_A_PRESS = ["mousedown", "pointerup", "mouseup", "dblclick"];
const NO_PRESS = { at: -Infinity };

const hint = h(
  ".hint-bubble",
  { popover: "manual", role: "alert" },
  "That had only just changed. Look, and press again.",
);
const repeatedKeys = new WeakSet();
/** The last press: { at, control, place, key }. */
let last = NO_PRESS;
/** The pointer's press that is under way: { at, control, meaning, refused }. */
let held = null;
let isKeyRefused = false;
let [frames, nextMarking, signTimer] = [null, null, null];

export function guardPresses() {
  const changes = { subtree: true, childList: true, characterData: true, attributes: true };
  new MutationObserver(lookSoon).observe(document.body, changes);
  const hear = (name, listener) => addEventListener(name, listener, { capture: true });
  for (const name of ["scroll", "resize", "toggle", "change"]) hear(name, lookSoon);
  for (const name of REST_OF_A_PRESS) hear(name, (event) => held?.refused && swallow(event));
  hear("pointerdown", onPointerDown);
  hear("click", onClick);
  hear("keydown", onKeyDown);
  hear("keyup", (event) => isKeyRefused && event.key === " " && swallow(event));
  hear("input", ({ target }) => target.matches(PRESSABLE) || forgetLastPress());
  on("settings.changed", lookSoon); // a switch that is set by a script tells no observer
  document.addEventListener("visibilitychange", startOver);
  lookSoon();
}

/** For when the whole page has just come into sight. */
export function startOver() {
  shown.clear();
  lookSoon();
}

/** Whether a key that acts with no control, as Enter in a field does, is held or pressed twice. */
export const isRepeat = (event) => repeatedKeys.has(event);

/**
 * A new observer calls back in the next frame, before it is painted, and after the older observers
 * with which the thread scrolls to its end.
 */
function lookSoon() {
  frames?.disconnect();
  frames = new ResizeObserver(look);
  frames.observe(document.documentElement);
}

function look() {
  measure();
  mark();
}

function mark() {
  const now = performance.now();
  let next = Infinity;
  for (const [control, seen] of shown) {
    const until = Math.max(settledAt(seen, true), repeatsUntil(control));
    const isUnavailable = until > now || control.ariaBusy === "true";
    if (isUnavailable !== (control.ariaDisabled === "true"))
      control.ariaDisabled = isUnavailable ? "true" : null;
    if (until > now) next = Math.min(next, until);
  }
  clearTimeout(nextMarking);
  if (next < Infinity) nextMarking = setTimeout(mark, next - now + 1);
}

const settledAt = ({ changedAt, movedAt }, byPointer) =>
  Math.max(changedAt, byPointer ? movedAt : -Infinity) + SETTLE_MS;

function repeatsUntil(control) {
  const box = shown.get(control)?.box;
  const isSame = control === last.control || (box && last.place && overlap(box, last.place, 0));
  return isSame ? last.at + REPEAT_MS : -Infinity;
}

function forgetLastPress() {
  last = NO_PRESS;
  mark();
}

/** Decide on a press, and show it if it is refused. A script's click aims at nothing. */
function admits(control, { at, byPointer, byScript, repeats, missed }) {
  look();
  const seen = shown.get(control);
  const isAgain = repeats || at < repeatsUntil(control) || control.ariaBusy === "true";
  const isEarly = !byScript && (missed || !seen || at < settledAt(seen, byPointer));
  if (isAgain || isEarly) signRefusal(control, { explain: !isAgain });
  return !isAgain && !isEarly;
}

function onPointerDown(event) {
  const [control, at] = [event.button === 0 && controlAt(under(event)), event.timeStamp];
  held = null;
  if (!control) return;
  const missed = control !== controlAt(event.target);
  const refused = !admits(control, { at, byPointer: true, missed });
  held = { at, control, meaning: meaningOf(control), refused };
  if (refused) swallow(event);
}

function onClick(event) {
  const [control, at] = [controlAt(event.target), event.timeStamp];
  const byPointer = event.isTrusted && event.detail > 0;
  const press = byPointer ? held : null;
  if (control && !control.contains(event.target) && !press?.refused) return; // a label passes it on
  held = null;
  const place = byPointer && new DOMRect(event.clientX, event.clientY, 1, 1);
  const isAdmitted =
    !press?.refused &&
    (control ? admitsClick(control, event, press) : !place || !isOnLastControl(place, at));
  if (!isAdmitted) swallow(event);
  if (isAdmitted && press && at - press.at > HOLD_MS) last = NO_PRESS;
  else if (isAdmitted) last = { at, control, place, key: !byPointer && last.key };
  else if (byPointer && at < last.at + REPEAT_MS) last = { ...last, at }; // for a third click
  mark();
}

/** A press that was admitted as it went down stands, unless its control has changed since. */
function admitsClick(control, { timeStamp: at, detail, isTrusted }, press) {
  const isSwitch = control.type === "checkbox"; // which has its new state while its click is heard
  if (isSwitch) control.checked = !control.checked;
  const stands = press?.control === control && press.meaning === meaningOf(control) && detail < 2;
  const how = { at, byPointer: detail > 0, byScript: !isTrusted, repeats: detail > 1 };
  const isAdmitted = stands || admits(control, how);
  if (isSwitch) control.checked = !control.checked;
  return isAdmitted;
}

/** As when the second half of a double-click lands on the backdrop that the first half opened. */
const isOnLastControl = (place, at) =>
  last.control && last.place && at < last.at + REPEAT_MS && overlap(place, last.place, SLIP_PX);

function onKeyDown(event) {
  const { key, target, timeStamp: at } = event;
  if (!PRESSING_KEYS.includes(key)) return last.key && forgetLastPress();
  const repeats = event.repeat || (key === last.key && at < last.at + REPEAT_MS);
  if (repeats) repeatedKeys.add(event);
  const control = key !== "Escape" && target.closest?.(PRESSABLE);
  const refused = control ? !admits(control, { at, repeats }) : key === "Escape" && event.repeat;
  if (refused) swallow(event);
  if (!event.repeat) isKeyRefused = refused;
  // With no control in it, so that the click which this key is about to make is not its repeat.
  if (repeats || !refused) last = { at, key };
}

/** What the pointer is over. The browser looks through a control that is `aria-disabled`. */
function under({ target, clientX, clientY }) {
  document.documentElement.classList.add("probed");
  const found = document.elementFromPoint(clientX, clientY);
  document.documentElement.classList.remove("probed");
  return found?.closest("[aria-disabled]") ?? target;
}

function controlAt(target) {
  const control = target.closest?.(PRESSABLE) ?? target.closest?.("label")?.control;
  return control?.matches(PRESSABLE) ? control : null;
}

function swallow(event) {
  event.preventDefault();
  event.stopPropagation();
}

/** Ring the control. The second half of a double-click needs no words. */
function signRefusal(control, { explain }) {
  const clear = () => {
    document.querySelector("[data-refused]")?.removeAttribute("data-refused");
    hint.remove();
  };
  clear();
  clearTimeout(signTimer);
  signTimer = setTimeout(clear, explain ? SIGN_MS : SETTLE_MS);
  control.toggleAttribute("data-refused", true);
  if (!explain) return;
  const { left, top, bottom } = control.getBoundingClientRect();
  hint.style.setProperty("--left", `${left}px`);
  hint.style.top = `${bottom + 48 < innerHeight ? bottom + 8 : top - 38}px`;
  document.body.appendChild(hint).showPopover();
}
