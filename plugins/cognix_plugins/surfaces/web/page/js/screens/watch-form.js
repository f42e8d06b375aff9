// The form for a new or a changed watch, drawn from its kind's schema.

import { get, patch, post, route } from "../core/api.js";
import { whileShown } from "../core/bus.js";
import { button, onEnter, toast } from "../core/controls.js";
import { fill, h } from "../core/dom.js";
import { drafted, forgetDraft } from "../core/drafts.js";
import { icon } from "../core/icons.js";
import { rewording, worded } from "../core/words.js";
import { overwriteGuard } from "./overwriting.js";
import { labelled, row, rows, select } from "./parts.js";
import { schemaFields, tellingFields, valuesOf } from "./watch-fields.js";
import { TIME_KEYS, timeFields } from "./watch-time.js";

/** These run a turn. Its reply is no notice, so there is nobody to tell. */
export const isAutomation = (kind) => kind === "automation" || kind === "summary";

export async function newWatchForm() {
  const { kinds, channels } = await get("/watches/kinds");
  const offers = offersOf(kinds);
  const labels = Object.fromEntries(offers.map(({ key, label }) => [key, label]));
  const choice = drafted("watch.kind", select(labels, "reminder" in labels ? "reminder" : null));
  const node = h("div");
  let sources = await readSources();

  function draw() {
    const offer = offers.find(({ key }) => key === choice.value) ?? offers[0];
    const { fields, forget } = fieldsOf(`watch.${offer.key}`, offer, channels, {}, sources);
    const add = async () => {
      const typed = textsOf(fields);
      const given = valuesOf(fields.filter(({ read }) => read() !== null));
      checkFilled(offer, fields, given);
      const watch = { ...given, ...offer.fixed };
      const { example } = await post("/watches", watch).catch(rewording(fields));
      if (example) toast(`Added. Of the latest item it would have said: ${example}`);
      if (textsOf(fields) !== typed) return; // the owner is at the next one already
      forget();
      forgetDraft(choice);
      draw();
    };
    const { description = offer.description } = offer.parameters;
    const about = description !== `${offer.label}.` && description;
    fill(node, form(labelled("Kind", about, choice), fields, "Add watch", add));
  }

  choice.addEventListener("change", draw);
  whileShown(node, "watch.changed", async () => (sources = await readSources().catch(() => sources)));
  draw();
  return node;
}

/** What the owner can pick: each kind, after the ready-made watches that it has. */
function offersOf(kinds) {
  return kinds.flatMap((kind) => {
    const { name, ready, parameters } = kind;
    const hasHosts = new Set(ready.map(({ host }) => host)).size > 1;
    const { every_minutes } = parameters.properties;
    const made = ready.map(({ name: which, title, host, parameters: { properties, required } }) => ({
      key: [name, host, which].join("/"),
      label: hasHosts ? `${title} (${host})` : title,
      parameters: { properties: { ...properties, ...(every_minutes && { every_minutes }) }, required },
      fixed: { kind: name, ready: which, host },
    }));
    return [...made, { ...kind, key: name, fixed: { kind: name } }];
  });
}

/** Sends only what the owner changed, so that the time and all that is not shown here stay. */
export async function editWatchForm(watch, done) {
  const { kinds, channels } = await get("/watches/kinds");
  const kind = kinds.find(({ name }) => name === watch.kind);
  if (!kind) throw new Error("This kind of watch is no longer installed.");
  const name = `watch.${watch.id}`;
  const { fields, before, forget } = fieldsOf(name, kind, channels, watch, await readSources());
  const isChanged = ({ name, read }) => JSON.stringify(read()) !== JSON.stringify(before[name]);
  const problem = h("p.caution", { role: "alert" }); // on a phone, the panel would cover a toast
  const controls = fields.flatMap((each) => each.controls);
  const guard = overwriteGuard(name, watch, controls);
  const save = async () => {
    try {
      const typed = textsOf(fields);
      const changes = valuesOf(fields.filter(isChanged));
      const stored = (await get("/watches")).watches.find(({ id }) => id === watch.id);
      if (stored && !guard.allows(changes, stored)) return;
      const saved = await patch(route`/watches/${watch.id}`, changes).catch(rewording(fields));
      const isEdited = textsOf(fields) !== typed;
      guard.restart(saved, isEdited);
      if (isEdited) return;
      forget();
      done();
    } catch (error) {
      fill(problem, worded(error.message));
      problem.scrollIntoView({ block: "nearest" });
    }
  };
  return h(".stack", form(row(watch.title), fields, "Save", save), guard.warning, problem);
}

function form(head, fields, label, action) {
  const submit = button(label, action, { look: "primary" });
  const nodesOf = (some) => some.map((each) => each.node);
  const [usual, seldom] = [fields.filter((it) => !it.isSeldom), fields.filter((it) => it.isSeldom)];
  const open = seldom.some(({ controls: [it] }) => (it.type === "checkbox" ? it.checked : it.value));
  const more = h("details.more", { open }, h("summary", "More", icon("next")), rows(nodesOf(seldom)));
  const parts = [rows(head, nodesOf(usual)), seldom.length > 0 && more, h(".actions", submit)];
  const node = h(".stack.watch-form", parts);
  for (const input of node.querySelectorAll("input.field")) onEnter(input, () => submit.click());
  return node;
}

/** The watches whose notices could start an automation. */
async function readSources() {
  const { watches } = await get("/watches");
  return watches.filter(({ kind }) => kind !== "reminder" && !isAutomation(kind));
}

/** The `fields` with their drafts, their values `before` those, and the way to `forget` them. */
function fieldsOf(form, kind, channels, watch, sources) {
  const { properties } = kind.parameters;
  const time = properties.when && timeFields(kind, watch, properties.on ? sources : []);
  const own = Object.entries(properties).filter(([name]) => !(time && TIME_KEYS.includes(name)));
  const telling = isAutomation(kind.name) ? [] : tellingFields(channels, watch);
  const fields = [...schemaFields(Object.fromEntries(own), watch), ...(time?.fields ?? []), ...telling];
  const before = valuesOf(fields);
  const kept = fields.flatMap(({ name, controls }) =>
    controls.map((control, index) => drafted(`${form}.${name}.${index}`, control)),
  );
  time?.follow(telling);
  return { fields, before, forget: () => kept.forEach(forgetDraft) };
}

function checkFilled({ name: kind, parameters: { properties, required = [] } }, fields, given) {
  const empty = fields.find(({ name }) => required.includes(name) && !(name in given));
  if (empty) throw new Error(`Fill in ${empty.label}.`);
  if (properties.when && kind !== "summary" && !(given.when || given.at || given.on))
    throw new Error("Say when, or pick a day and time.");
}

const textsOf = (fields) =>
  JSON.stringify(fields.flatMap(({ controls }) => controls.map(({ value }) => value)));
