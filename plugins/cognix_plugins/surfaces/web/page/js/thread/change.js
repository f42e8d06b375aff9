// What a card and a step of a plan both show of a change: its title, its note and its exact call.

import { outsideLink } from "../core/controls.js";
import { h } from "../core/dom.js";
import { sentence } from "../core/format.js";
import { icon } from "../core/icons.js";
import { plainValue, worded } from "../core/words.js";
import { titleWords } from "./calls.js";

const COMMANDS = ["command", "title"];
const OF_AN_EDIT = /^(file_?path|path|content|edits|(old|new)_?(string|text))$/i;

/** Anyone may have written a thing's title, so it is boxed, and its direction stays inside. */
export function titleOf(change, { linked = true } = {}) {
  const [title, { thing }] = [titleWords(change), change];
  const quoted = thing && `“${thing.title}”`;
  if (!quoted || !title.endsWith(quoted)) return h("span.words", withCommand(title, change));
  const name = h("bdi", quoted);
  return [
    h("span.words", title.slice(0, -quoted.length)),
    h("span.thing", linked && thing.url ? outsideLink(thing.url, name, icon("out")) : name),
  ];
}

/** From the first backtick to the last, since those between them belong to the command. */
function withCommand(title, { agent }) {
  const [, before, command, after] = (agent && /^([^`]* run )`(.+)`(.*)$/.exec(title)) || [];
  return command ? [before, h("code", command), after] : title;
}

/** The arguments that no diff shows. An agent's may change what its command or its edit does. */
export function argumentsOf({ call, diff, agent, steps }) {
  if (steps?.length || (diff && !agent)) return null;
  const isEdit = /^--- /m.test(diff) && !("command" in call.arguments);
  const leadsDiff = (text) => `${diff}\n`.startsWith(`+${text}`.replaceAll("\n", "\n+") + "\n");
  const isShown = ([name, value]) =>
    isEdit ? OF_AN_EDIT.test(name) : COMMANDS.includes(name) && leadsDiff(value);
  const rest = Object.entries(call.arguments).filter((entry) => !isShown(entry));
  return rest.length > 0 && fieldsOf(rest);
}

function fieldsOf(entries) {
  const valueOf = (value) => {
    if (typeof value === "string") return value;
    const isRecord = value?.constructor === Object;
    return isRecord ? fieldsOf(Object.entries(value)) : plainValue(JSON.stringify(value));
  };
  return h(
    "dl.fields",
    entries.map(([name, value]) => [h("dt", sentence(name)), h("dd", valueOf(value))]),
  );
}

export const noteOf = ({ note, reversible }) =>
  note && h(reversible ? "p.quiet" : "p.caution", !reversible && icon("alert"), worded(note));

export const codeView = (code) => h("pre.script", { tabindex: 0 }, code);

export function exactCall({ call }) {
  const { code, ...rest } = call.arguments;
  const isScript = call.tool === "script_run" && code && !Object.keys(rest).length;
  return h(
    "details.more",
    h("summary", isScript ? "The script" : "The exact call", icon("next")),
    isScript ? codeView(code) : h("pre", `${call.tool} ${JSON.stringify(call.arguments, null, 2)}`),
  );
}
