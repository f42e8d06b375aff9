// A tool's call in the owner's words: as a step, and as the title and diff of a card.

import { capitalized, sentence } from "../core/format.js";
import { plainValue, settingName } from "../core/words.js";

/** Its verb as an order, while it runs and once it has, and then the verb's object. */
const TOOLS = {
  activity_read: ["look", "looking", "looked", "in Activity"],
  agent_read: ["check", "checking", "checked", "on agents"],
  agent_set: ["direct", "directing", "directed", "an agent"],
  api_call: ["call", "calling", "called", "the app"],
  api_search: ["search", "searching", "searched", "the app's API"],
  artifact_publish: ["publish", "publishing", "published", "a page"],
  automation_set: ["set", "setting", "set", "an automation"],
  docs_gap: ["note", "noting", "noted", "a gap in the docs"],
  docs_read: ["read", "reading", "read", "the docs"],
  docs_search: ["search", "searching", "searched", "the docs"],
  memory_add: ["remember", "remembering", "remembered", "a fact"],
  memory_delete: ["forget", "forgetting", "forgot", "a fact"],
  reminder_set: ["set", "setting", "set", "a reminder"],
  script_run: ["run", "running", "ran", "a script"],
  settings_set: ["change", "changing", "changed", "settings"],
  state_get: ["check", "checking", "checked", "the live state"],
  thread_export: ["publish", "publishing", "published", "the thread"],
  thread_read: ["read", "reading", "read", "a message or file"],
  thread_search: ["search", "searching", "searched", "the thread"],
  ui_navigate: ["find", "finding", "found", "a screen"],
  watch_set: ["set", "setting", "set", "a watch"],
};
const SUBJECTS = ["method", "path", "query", "question", "screen", "name"];
const WATCH_TOOLS = ["watch_set", "reminder_set", "automation_set"];
const IN_THE_TITLE_OR_UNSET = /\n\+(?:(?:at|cron|kind): .*|\w+: (?:null|false))$/gm;
const UNCHANGED_RECORD = /(?<=^ {1,3}(?:\w+|\/\S+ lists \S+): )\[?\{"\w+":.*/gm;

export const isOwnTool = (tool) => Object.hasOwn(TOOLS, tool);

export const isAboutAWatch = ({ call }) => WATCH_TOOLS.includes(call.tool);

/** Gives [what it does, to what]. The past tense is only for a step that did happen. */
export function wordsOf({ tool, label, state, input, kind }) {
  const isCall = kind === "other" && (label === tool || label.startsWith(`${tool}: `));
  if (!isCall && !isOwnTool(tool)) return [label, ""];
  const subject = input ? subjectOf(tool, parsed(input)) : label.slice(tool.length + 2);
  if (!isOwnTool(tool)) return [sentence(tool), subject];
  const [order, doing, done, object] = TOOLS[tool];
  const verb = { done, refused: `did not ${order}` }[state] ?? doing;
  return [capitalized(`${verb} ${object}`), subject];
}

/** A call that was refused before it had a preview is titled with its tool and its arguments. */
export function titleWords({ title, call: { tool, arguments: given }, host, agent }) {
  const afterApp = host && !title.startsWith(tool) ? title.indexOf(`: ${tool}`) : -1;
  const lead = afterApp < 0 ? "" : title.slice(0, afterApp + 2);
  const isBare = !agent && `${title.slice(lead.length)}: `.startsWith(`${tool}: `);
  if (!isBare && tool !== "settings_set") return title;
  const does = isOwnTool(tool) ? `${TOOLS[tool][0]} ${TOOLS[tool][3]}` : tool;
  return lead + [sentence(does), subjectOf(tool, given)].filter(Boolean).join(": ");
}

/** A setting's or a watch's fields are named as on the screens. What changes in an app stays exact. */
export function diffWords(action) {
  const isSettings = action.call.tool === "settings_set";
  if (action.call.tool === "api_call") return action.diff.replace(UNCHANGED_RECORD, plainValue);
  if (!isSettings && !isAboutAWatch(action)) return action.diff;
  const line = (_, sign, key, value) =>
    `${sign}${(isSettings && settingName(key)) || sentence(key)}:${plainValue(value)}`;
  const isNew = action.call.arguments.action === "add";
  const diff = isNew ? action.diff.replace(IN_THE_TITLE_OR_UNSET, "") : action.diff;
  return diff.replace(/^([-+ ] *)(\w+):(.*)$/gm, line);
}

/** A later sentence that names a tool is advice to the brain. */
export function withoutAdvice(reason) {
  const isAdvice = (words) => words.match(/\w+/g)?.some(isOwnTool);
  const [first, ...rest] = reason.split(/(?<=[.?] )/);
  return [first, ...rest.filter((words) => !isAdvice(words))].join("");
}

function subjectOf(tool, given) {
  if (tool === "settings_set") {
    const keys = given.changes?.constructor === Object ? Object.keys(given.changes) : [];
    return keys.map((key) => settingName(key) ?? sentence(key)).join(", ");
  }
  const values = isOwnTool(tool) ? SUBJECTS.map((name) => given[name]) : Object.values(given);
  return values.filter((value) => typeof value === "string").join(" ");
}

/** A step has a script as it was written, and only the start of long arguments. */
function parsed(input) {
  try {
    return Object(JSON.parse(input));
  } catch {
    return {};
  }
}
