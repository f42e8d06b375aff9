// A unified diff, line by line. The signs stay, so that colour is never the only cue.

import { h } from "../core/dom.js";

const HEAD = /^(?:(?:diff|index) .*\n)*(?:--- .*\n\+\+\+ .*\n)?(?:@@ .*\n)?/;
const LOOKS = { "+": ".added", "-": ".removed", "@": ".quiet" };

const SHORT_LINES = 6;

export const isShort = (diff) => Boolean(diff) && diffLines(diff).length <= SHORT_LINES;

const diffLines = (diff) => diff.replace(HEAD, "").replace(/\n$/, "").split("\n");

export function diffView(diff) {
  return h(
    ".diff",
    diffLines(diff).map((line) =>
      h(LOOKS[line[0]] ?? "div", h("span.sign", line[0] ?? " "), line.slice(1)),
    ),
  );
}
