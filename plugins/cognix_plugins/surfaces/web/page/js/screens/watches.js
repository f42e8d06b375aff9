// What Cognix watches, and a form for a new watch that is drawn from its kind's schema.

import { get, patch, post, remove, route } from "../core/api.js";
import { button, iconButton, onEnter } from "../core/controls.js";
import { fill, h } from "../core/dom.js";
import { moment, sentence } from "../core/format.js";
import { live } from "../core/live.js";
import {
  deleteButton,
  labelled,
  pauseSetting,
  row,
  rows,
  rowsOr,
  section,
  select,
  toggle,
} from "./parts.js";

/** Other ways to give a time, which a person has no need of beside `when`. */
const SAID_BY_WHEN = ["at", "cron", "every_minutes"];

export function watches() {
  const list = live("watch.changed", async () =>
    rowsOr(
      (await get("/watches")).watches.map(entry),
      "Nothing is watched until you ask. Add a watch below, or tell Cognix what to look out for.",
      "What can you watch for me?",
    ),
  );
  let kept; // a connection that comes back must not empty the form
  const newWatch = live("", async () => (kept ??= await form()));
  return [
    section(null, rows(pauseSetting())),
    section("Watching", list),
    section("New watch", newWatch),
  ];
}

function entry({ id, title, urgent, paused, channels, schedule, next_at, problem }) {
  const path = route`/watches/${id}`;
  const facts = [
    schedule,
    paused ? "Paused" : next_at && `Next: ${moment(next_at)}`,
    urgent && "Urgent",
    channels && `Tells only: ${["the thread", ...channels.map(sentence)].join(", ")}`,
  ];
  return row(
    title,
    problem ? h("span.caution", problem) : facts.filter(Boolean).join(" · "),
    problem && button("Check now", () => post(`${path}/check`)),
    iconButton(paused ? "Resume" : "Pause", paused ? "play" : "pause", () =>
      patch(path, { paused: !paused }),
    ),
    deleteButton("Delete", () => remove(path)),
  );
}

async function form() {
  const { kinds, channels } = await get("/watches/kinds");
  const names = Object.fromEntries(kinds.map(({ name }) => [name, sentence(name)]));
  const kind = select(names, "reminder" in names ? "reminder" : null);
  const node = h(".stack");

  function draw() {
    const { description, parameters } = kinds.find(({ name }) => name === kind.value);
    const { properties = {} } = parameters;
    const fields = Object.entries(properties)
      .filter(([name]) => !(properties.when && SAID_BY_WHEN.includes(name)))
      .map(([name, schema]) => field(name, schema));
    // An automation's reply is no notice, so there is nobody to tell.
    if (kind.value !== "automation") fields.push(urgentField(), channelsField(channels));
    const add = async () => {
      const given = fields
        .map(({ name, read }) => [name, read()])
        .filter(([, value]) => value !== undefined);
      await post("/watches", { ...Object.fromEntries(given), kind: kind.value });
      draw();
    };
    const submit = button("Add watch", add, { look: "primary" });
    fill(
      node,
      rows(
        labelled("Kind", description, kind),
        fields.map((each) => each.node),
      ),
      h(".actions", submit),
    );
    for (const input of node.querySelectorAll("input.field")) onEnter(input, () => submit.click());
  }

  kind.addEventListener("change", draw);
  draw();
  return node;
}

const urgentField = () =>
  field("urgent", { type: "boolean", description: "Tell me even in quiet hours." });

/** With all of them on, the watch names none, and so also tells those that are set up later. */
function channelsField(channels) {
  const switches = new Map(channels.map((name) => [name, toggle(true)]));
  const node = [...switches].map(([name, control]) =>
    labelled(`Tell me on ${sentence(name)}`, name === "web" && "As a push notification.", control),
  );

  function read() {
    const chosen = channels.filter((name) => switches.get(name).checked);
    return chosen.length < channels.length ? chosen : undefined;
  }

  return { name: "channels", read, node };
}

/** `read` gives undefined for a field that was left empty. */
function field(name, { type, enum: choices, description, default: usual }) {
  const isNumber = type === "number" || type === "integer";
  let control = h("input.field", { type: isNumber ? "number" : "text", placeholder: usual });
  if (choices)
    control = select(Object.fromEntries([["", ""], ...choices.map((it) => [it, it])]), usual);
  if (type === "boolean") control = toggle(usual);

  function read() {
    if (type === "boolean") return control.checked;
    const text = control.value.trim();
    if (!text) return undefined;
    if (type === "array") return text.split(/\s*,\s*/);
    return isNumber ? Number(text) : text;
  }

  return { name, read, node: labelled(sentence(name), description, control) };
}
