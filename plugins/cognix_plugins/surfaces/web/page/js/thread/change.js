// What a card and a step of a plan both show of a change: its title, its note and its exact call.

import { outsideLink } from "../core/controls.js";
import { h } from "../core/dom.js";
import { icon } from "../core/icons.js";

/** Anyone may have written a thing's title, so it is boxed, and its direction stays inside. */
export function titleOf({ title, thing }, { linked = true } = {}) {
  const quoted = thing && `“${thing.title}”`;
  if (!quoted || !title.endsWith(quoted)) return h("span.words", title);
  const name = h("bdi", quoted);
  return [
    h("span.words", title.slice(0, -quoted.length)),
    h("span.thing", linked && thing.url ? outsideLink(thing.url, name, icon("out")) : name),
  ];
}

export const noteOf = ({ note, reversible }) =>
  note && h(reversible ? "p.quiet" : "p.caution", !reversible && icon("alert"), note);

export const codeView = (code) => h("pre.script", { tabindex: 0 }, code);

export function exactCall({ call }, { open = false } = {}) {
  const { code, ...rest } = call.arguments;
  const isScript = call.tool === "script_run" && code && !Object.keys(rest).length;
  return h(
    "details.more",
    { open },
    h("summary", isScript ? "The script" : "The exact call", icon("next")),
    isScript ? codeView(code) : h("pre", `${call.tool} ${JSON.stringify(call.arguments, null, 2)}`),
  );
}
