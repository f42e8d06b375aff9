// The form for a new or a changed watch, drawn from its kind's schema.

import { get, patch, post, route } from "../core/api.js";
import { button, onEnter } from "../core/controls.js";
import { fill, h, write } from "../core/dom.js";
import { drafted, forgetDraft } from "../core/drafts.js";
import { sentence } from "../core/format.js";
import { readNumber, writeNumber } from "../core/numbers.js";
import { overwriteGuard } from "./overwriting.js";
import { labelled, numberField, row, rows, select, toggle } from "./parts.js";

/** Other ways to give a time, which a person has no need of beside `when`. */
const SAID_BY_WHEN = ["at", "cron", "every_minutes"];
const URGENT = { type: "boolean", description: "Tell me even in quiet hours." };

export async function newWatchForm() {
  const { kinds, channels } = await get("/watches/kinds");
  const names = Object.fromEntries(kinds.map(({ name }) => [name, sentence(name)]));
  const choice = drafted("watch.kind", select(names, "reminder" in names ? "reminder" : null));
  const node = h("div");

  function draw() {
    const kind = kinds.find(({ name }) => name === choice.value) ?? kinds[0];
    const fields = fieldsOf(kind, channels, {});
    const forget = keepDrafts(`watch.${kind.name}`, fields);
    const add = async () => {
      const given = fields.filter(({ read }) => read() !== null);
      const typed = textsOf(fields);
      await post("/watches", { ...valuesOf(given), kind: kind.name });
      if (textsOf(fields) !== typed) return; // the owner is at the next one already
      forget();
      forgetDraft(choice);
      draw();
    };
    fill(node, form(labelled("Kind", kind.description, choice), fields, "Add watch", add));
  }

  choice.addEventListener("change", draw);
  draw();
  return node;
}

/** Sends only what the owner changed, so that the time and all that is not shown here stay. */
export async function editWatchForm(watch, done) {
  const { kinds, channels } = await get("/watches/kinds");
  const kind = kinds.find(({ name }) => name === watch.kind);
  if (!kind) throw new Error("This kind of watch is no longer installed.");
  const fields = fieldsOf(kind, channels, watch);
  const before = valuesOf(fields);
  const isChanged = ({ name, read }) => JSON.stringify(read()) !== JSON.stringify(before[name]);
  const problem = h("p.caution", { role: "alert" }); // on a phone, the panel would cover a toast
  const forget = keepDrafts(`watch.${watch.id}`, fields);
  const controls = fields.flatMap((each) => each.controls);
  const guard = overwriteGuard(`watch.${watch.id}`, watch, controls);
  const save = async () => {
    try {
      const typed = textsOf(fields);
      const changes = valuesOf(fields.filter(isChanged));
      const stored = (await get("/watches")).watches.find(({ id }) => id === watch.id);
      if (stored && !guard.allows(changes, stored)) return;
      const saved = await patch(route`/watches/${watch.id}`, changes);
      const isEdited = textsOf(fields) !== typed;
      guard.restart(saved, isEdited);
      if (isEdited) return;
      forget();
      done();
    } catch (error) {
      write(problem, error.message);
      problem.scrollIntoView({ block: "nearest" });
    }
  };
  const head = row(watch.title, watch.schedule);
  return h(".stack", form(head, fields, "Save", save), guard.warning, problem);
}

function form(head, fields, label, action) {
  const submit = button(label, action, { look: "primary" });
  const nodes = fields.map((each) => each.node);
  const node = h(".stack", rows(head, nodes), h(".actions", submit));
  for (const input of node.querySelectorAll("input.field")) onEnter(input, () => submit.click());
  return node;
}

/** Gives the way to forget them. */
function keepDrafts(form, fields) {
  const kept = fields.flatMap(({ name, controls }) =>
    controls.map((control, index) => drafted(`${form}.${name}.${index}`, control)),
  );
  return () => kept.forEach(forgetDraft);
}

const textsOf = (fields) =>
  JSON.stringify(fields.flatMap(({ controls }) => controls.map(({ value }) => value)));

const valuesOf = (fields) => Object.fromEntries(fields.map(({ name, read }) => [name, read()]));

/** Each is { name, node, controls, read }, and `read` gives null if it is empty. */
function fieldsOf({ name: kind, parameters: { properties = {} } }, channels, watch) {
  const own = Object.entries(properties)
    .filter(([name]) => !(properties.when && SAID_BY_WHEN.includes(name)))
    .map(([name, schema]) => field(name, schema, watch[name]));
  // An automation's reply is no notice, so there is nobody to tell.
  if (kind === "automation") return own;
  return [...own, field("urgent", URGENT, watch.urgent), channelsField(channels, watch.channels)];
}

/** With all of them on, the watch names none, and so also tells those that are set up later. */
function channelsField(channels, told) {
  const switches = new Map(channels.map((name) => [name, toggle(told?.includes(name) ?? true)]));
  const node = [...switches].map(([name, control]) =>
    labelled(`Tell me on ${sentence(name)}`, name === "web" && "As a push notification.", control),
  );

  function read() {
    const chosen = channels.filter((name) => switches.get(name).checked);
    return chosen.length < channels.length ? chosen : null;
  }

  return { name: "channels", read, node, controls: [...switches.values()] };
}

function field(name, { type, items, enum: choices, description, default: usual }, value) {
  const label = sentence(name);
  let control = h("input.field", { placeholder: usual, value });
  if (isNumeric(type)) control = Object.assign(numberField(usual), { value: writeNumber(value) });
  if (Array.isArray(value)) control.value = value.join(", ");
  if (choices) {
    const options = Object.fromEntries([["", ""], ...choices.map((it) => [it, it])]);
    control = select(options, value ?? usual);
  }
  if (type === "boolean") control = toggle(value ?? usual);

  function read() {
    if (type === "boolean") return control.checked;
    const text = control.value.trim();
    if (!text) return null;
    if (type !== "array") return parse(text, type);
    // Between numbers, only a comma with a space after it separates.
    const separator = isNumeric(items?.type) ? /\s*,\s+/ : /\s*,\s*/;
    return text.split(separator).map((item) => parse(item, items?.type));
  }

  const parse = (text, as) =>
    isNumeric(as) ? readNumber(label, text, { integer: ![as].flat().includes("number") }) : text;

  return { name, read, controls: [control], node: labelled(label, description, control) };
}

const isNumeric = (type) => [type].flat().some((it) => it === "number" || it === "integer");
