// The fields of a watch's form. Each is { name, label, node, controls, read }, and `read` gives null
// for one that is empty.

import { h } from "../core/dom.js";
import { sentence } from "../core/format.js";
import { readNumber, writeNumber } from "../core/numbers.js";
import { labelled, numberField, select, toggle } from "./parts.js";

/** The words for what the service adds to every kind. */
const WORDS = {
  every_minutes: { title: "Minutes between checks" },
  host: { title: "App" },
};
const URGENT = { type: "boolean", description: "Tell me even in quiet hours." };

export const valuesOf = (fields) =>
  Object.fromEntries(fields.map(({ name, read }) => [name, read()]));

/** One for each property of a JSON Schema, but for those with nothing to choose. */
export function schemaFields(properties, values) {
  return Object.entries(properties)
    .filter(([, schema]) => !(schema.enum?.length === 1 && "default" in schema))
    .map(([name, schema]) => field(name, { ...WORDS[name], ...schema }, values[name]));
}

/** Whether a notice breaks quiet hours, and where it goes. */
export const tellingFields = (channels, watch) => [
  field("urgent", URGENT, watch.urgent),
  channelsField(channels, watch.channels),
];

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

  return { name: "channels", label: "Tell me on", read, node, controls: [...switches.values()] };
}

export function field(name, schema, value) {
  const { type, items, title: label = sentence(name), description } = schema;
  const control = controlFor(schema, value);

  function read() {
    if (type === "boolean") return control.checked;
    const text = control.value.trim();
    if (!text) return null;
    if (type !== "array") return parse(text, type);
    // Between numbers, only a comma with a space after it separates.
    const separator = isNumeric(items?.type) ? /\s*,\s+/ : /\s*,\s*/;
    return text.split(separator).map((item) => parse(item, items?.type));
  }

  function parse(text, as) {
    if (isNumeric(as)) return readNumber(label, text, { integer: ![as].flat().includes("number") });
    try {
      return as === "object" ? JSON.parse(text) : text;
    } catch {
      throw new Error(`${label}: that is not JSON.`);
    }
  }

  const node = labelled(label, description, control);
  return { name, label, read, node, controls: [control], isSeldom: schema["x-advanced"] };
}

function controlFor({ type, format, enum: choices, default: usual, examples }, value) {
  const placeholder = usual ?? examples?.[0];
  if (type === "boolean") return toggle(value ?? usual);
  if (choices) {
    const options = choices.map((it) => [it, it]);
    return select(Object.fromEntries(usual ? options : [["", ""], ...options]), value ?? usual);
  }
  if (isNumeric(type)) return Object.assign(numberField(placeholder), { value: writeNumber(value) });
  if (Array.isArray(value)) return h("input.field", { placeholder, value: value.join(", ") });
  const text = type === "object" && value ? JSON.stringify(value) : value;
  const picker = ["date", "datetime-local"].includes(format) && format;
  return h("input.field", { type: picker, placeholder, value: text });
}

function isNumeric(type) {
  const types = [type].flat();
  return !types.includes("string") && (types.includes("number") || types.includes("integer"));
}
