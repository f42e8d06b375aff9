// The service names settings and values as a program would. These are the owner's words for them.

import { h } from "./dom.js";

export const SETTINGS = {
  agent_cap_usd: "Cap for each run of an agent",
  answer_length: "Length",
  brain: "Brain",
  confirm_reversible: "Confirm every change",
  drift_warning: "Warn when Cognix loses the thread",
  enabled: "Cognix is on",
  families: "Tool families",
  hosts: "Apps",
  language: "Language",
  model: "Model",
  paused: "Pause",
  persona: "Persona",
  quiet_hours: "Quiet hours",
  read_only: "Read only",
  shared_hosts: "Apps that share data",
  show_face: "Show the face",
  show_thinking: "Show thinking",
  spend_cap_usd: "Daily spend cap",
  timezone: "Time zone",
  turn_cap: "Daily turn cap",
};
const VALUES = {
  ...{ "[]": "none", null: "not set", true: "yes", false: "no" },
  ...{ ",": ", ", "[": "", "]": "", "{": "(", "}": ")" },
};
const TOKENS = /"(\w+)":|"(?:[^"\\]|\\.)*"?|[{}]|\[\]|\b(?:null|true|false)\b|[[\]]|,(?! )/g;

export const settingName = (key) => (Object.hasOwn(SETTINGS, key) ? SETTINGS[key] : null);

/** A JSON value in words. A text keeps its quotes, so that it cannot pass for anything else. */
export const plainValue = (json) =>
  json.replace(TOKENS, (token, key) => (key ? `${key} ` : (VALUES[token] ?? token)));

/** A sentence of the service's, with what it has in backticks as a setting's name or as code. */
export function worded(text) {
  const quoted = (name) => (settingName(name) ? `“${settingName(name)}”` : h("code", name));
  return h(
    "span",
    text.split(/`([^`\n]+)`/).map((part, index) => (index % 2 ? quoted(part) : part)),
  );
}

/** The service names a field as a program would. The owner knows it by its label. */
export function withLabels(message, fields) {
  const labelOf = (quoted) => fields.find(({ name }) => name === quoted)?.label;
  return message.replace(/`([^`]*)`/g, (whole, quoted) => labelOf(quoted) ?? whole);
}

/** Gives the function that throws an error again, with its message `withLabels`. */
export const rewording = (fields) => (error) => {
  throw Object.assign(error, { message: withLabels(error.message, fields) });
};
