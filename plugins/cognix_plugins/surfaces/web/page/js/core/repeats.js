// How long after a press the same press again is only its second half.

/** Systems allow a double-click 500 ms, and a busy page hears of it late. */
export const REPEAT_MS = 700;
