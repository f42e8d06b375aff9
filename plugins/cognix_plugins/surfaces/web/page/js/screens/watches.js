// What Cognix watches, and a form for a new watch that is drawn from its kind's schema.

import { get, patch, post, remove, route } from "../core/api.js";
import { button, iconButton } from "../core/controls.js";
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
  return [
    section(null, rows(pauseSetting())),
    section("Watching", list),
    section("New watch", live("", form)),
  ];
}

function entry({ id, title, urgent, paused, schedule, next_at, problem }) {
  const path = route`/watches/${id}`;
  const facts = [
    schedule,
    paused ? "Paused" : next_at && `Next: ${moment(next_at)}`,
    urgent && "Urgent",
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
  const { kinds } = await get("/watches/kinds");
  const names = Object.fromEntries(kinds.map(({ name }) => [name, sentence(name)]));
  const kind = select(names, "reminder" in names ? "reminder" : null);
  const node = h(".stack");

  function draw() {
    const { description, parameters } = kinds.find(({ name }) => name === kind.value);
    const { properties = {} } = parameters;
    const fields = Object.entries(properties)
      .filter(([name]) => !(properties.when && SAID_BY_WHEN.includes(name)))
      .map(([name, schema]) => field(name, schema));
    const urgent = toggle(false);
    const add = async () => {
      const given = fields
        .map(({ name, read }) => [name, read()])
        .filter(([, value]) => value !== undefined);
      await post("/watches", {
        ...Object.fromEntries(given),
        kind: kind.value,
        urgent: urgent.checked,
      });
      draw();
    };
    return fill(
      node,
      rows(
        labelled("Kind", description, kind),
        fields.map((each) => each.node),
        labelled("Urgent", "Tell me even in quiet hours.", urgent),
      ),
      h(".actions", button("Add watch", add, { look: "primary" })),
    );
  }

  kind.addEventListener("change", draw);
  return draw();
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
