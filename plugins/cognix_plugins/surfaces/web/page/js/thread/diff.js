// A unified diff, line by line. The signs stay, so that colour is never the only cue.

import { h } from "../core/dom.js";

const HEAD = /^(?:(?:diff|index) .*\n)*(?:--- .*\n\+\+\+ .*\n)?(?:@@ .*\n)?/;
const LOOKS = { "+": ".added", "-": ".removed", "@": ".quiet" };

export const diffLines = (diff) => diff.replace(HEAD, "").replace(/\n$/, "").split("\n");

export function diffView(diff) {
  return h(
    ".diff",
    diffLines(diff).map((line) => h(LOOKS[line[0]] ?? "div", line || " ")),
  );
}
