// A unified diff, line by line. The signs stay, so that colour is never the only cue.

import { h } from "../core/dom.js";
import { plainValue } from "../core/words.js";

const LOOKS = { "+": ".added", "-": ".removed", "@": ".quiet" };
const FIELD = /^([-+])(\w[\w ]*): (".*"|\[.*\]|[-\d.]+|null|true|false|not set|none|yes|no)$/;
const SHORT_LINES = 6;
const GIST_CHARACTERS = 200;
/** A longer old value would push the new one out of sight. */
const OLD_CHARACTERS = 16;

export const isShort = (diff) =>
  Boolean(diff) && rowsOf(diff).filter((row) => !row.file).length <= SHORT_LINES;

/** As one line: each field with its old and new value, or else what it adds and then removes. */
export function gistOf(diff) {
  const lines = rowsOf(diff).map(({ line }) => line ?? "");
  const signed = (sign) => lines.filter((line) => line[0] === sign);
  const [added, removed] = [signed("+"), signed("-")];
  const changed = [...added, ...removed];
  const gist = (!added.length && removalOf(removed)) || (fieldsIn(changed) ?? changed).join(" · ");
  return gist.length > GIST_CHARACTERS ? `${gist.slice(0, GIST_CHARACTERS)}…` : gist;
}

/** A deletion is no edit of each field, so it only lists the plain ones. */
function removalOf(lines) {
  const fields = lines.map((line) => FIELD.exec(line)).filter(Boolean);
  const said = fields.map(([, , name, value]) => `${name}: ${plainValue(value)}`);
  return said.length > 0 && `Removes ${said.join(" · ")}`;
}

/** Null unless each line is the one old or new value of a field. */
function fieldsIn(lines) {
  const fields = new Map();
  for (const line of lines) {
    const [, sign, name, value] = FIELD.exec(line) ?? [];
    if (!name || fields.get(name)?.[sign]) return null;
    fields.set(name, { ...fields.get(name), [sign]: plainValue(value) });
  }
  return [...fields].map(([name, { "-": old, "+": now = "not set" }]) => {
    const from = old?.length > OLD_CHARACTERS ? "…" : old;
    return from ? `${name}: ${from} → ${now}` : `${name}: ${now}`;
  });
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
