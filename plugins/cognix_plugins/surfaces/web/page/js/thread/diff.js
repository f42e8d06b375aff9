// A unified diff, line by line. The signs stay, so that colour is never the only cue.

import { h } from "../core/dom.js";

const LOOKS = { "+": ".added", "-": ".removed", "@": ".quiet" };
const SHORT_LINES = 6;
const GIST_CHARACTERS = 200;
/** One field with two short values. A long old value would push the new one out of sight. */
const ONE_FIELD = /^\+(\w+): ([^·→]{1,16}) · -\1: ([^·→]{1,16})$/;

export const isShort = (diff) =>
  Boolean(diff) && rowsOf(diff).filter((row) => !row.file).length <= SHORT_LINES;

/** The lines that it adds and then those that it removes, as one line. */
export function gistOf(diff) {
  const lines = rowsOf(diff).map(({ line }) => line ?? "");
  const signed = (sign) => lines.filter((line) => line[0] === sign);
  const gist = [...signed("+"), ...signed("-")].join(" · ").replace(ONE_FIELD, "$1: $3 → $2");
  return gist.length > GIST_CHARACTERS ? `${gist.slice(0, GIST_CHARACTERS)}…` : gist;
}

/** The text of a diff that only adds. */
export const textOf = (diff) =>
  rowsOf(diff)
    .map(({ line }) => line.slice(1))
    .join("\n");

/** A change that is not known to be `applied` keeps its signs, and has no colour. */
export function diffView(diff, { applied = true } = {}) {
  const draw = ({ file, line }) =>
    file
      ? h(".file", file)
      : h(LOOKS[line[0]] ?? "div", h("span.sign", line[0] ?? " "), line.slice(1));
  return h(applied ? ".diff" : ".diff.unapplied", rowsOf(diff).map(draw));
}

/** Each is a `line`, or the name of the `file` that the next lines are in. */
function rowsOf(diff) {
  const lines = diff.replace(/\n$/, "").split("\n");
  const rows = [];
  for (let at = 0; at < lines.length; at++) {
    const [before, after, hunk] = lines.slice(at, at + 3);
    if (before.startsWith("--- ") && after?.startsWith("+++ ") && hunk?.startsWith("@@ ")) {
      // The two sides of a value, unlike those of a file, are "before" and "after".
      if (before.slice(4) === after.slice(4)) rows.push({ file: after.slice(4) });
      at += 2;
    } else {
      rows.push({ line: before });
    }
  }
  return rows;
}
