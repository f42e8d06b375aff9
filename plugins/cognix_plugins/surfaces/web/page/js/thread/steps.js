// A reply's steps, folded into one chip.

import { h, painter, write } from "../core/dom.js";
import { duration } from "../core/format.js";
import { icon } from "../core/icons.js";
import { isGrowing, now } from "../core/state.js";
import { codeView } from "./change.js";
import { diffView, isShort } from "./diff.js";
import { showAtSide } from "./side.js";

const ICONS = { running: "dot", done: "check", pending: "pause", refused: "ban", failed: "alert" };
/** While it runs, and once it has. */
const VERBS = {
  activity_read: ["Looking in Activity", "Looked in Activity"],
  agent_read: ["Checking on agents", "Checked on agents"],
  agent_set: ["Directing an agent", "Directed an agent"],
  api_call: ["Calling the app", "Called the app"],
  api_search: ["Searching the app's API", "Searched the app's API"],
  automation_set: ["Setting an automation", "Set an automation"],
  docs_gap: ["Noting a gap in the docs", "Noted a gap in the docs"],
  docs_read: ["Reading the docs", "Read the docs"],
  docs_search: ["Searching the docs", "Searched the docs"],
  memory_add: ["Remembering", "Remembered"],
  reminder_set: ["Setting a reminder", "Set a reminder"],
  script_run: ["Running a script", "Ran a script"],
  settings_set: ["Changing settings", "Changed settings"],
  state_get: ["Checking the live state", "Checked the live state"],
  thread_read: ["Reading a message or file", "Read a message or file"],
  ui_navigate: ["Finding a screen", "Found a screen"],
  watch_set: ["Setting a watch", "Set a watch"],
};

const isScript = ({ tool }) => tool === "script_run";

/** Gives [what it does, to what]. The past tense is only for a step that did happen. */
export function wordsOf(step) {
  if (!Object.hasOwn(VERBS, step.tool)) return [step.label, ""];
  const object = step.label
    .slice(step.tool.length + 2)
    .replaceAll('":', ": ")
    .replace(/[{}"]/g, "");
  return [VERBS[step.tool][step.state === "done" ? 1 : 0], isScript(step) ? "" : object];
}

export function chip() {
  const rows = new Map();
  const [label, time] = [h("span.step-label"), h("span.time")];
  const list = h(".chip-window");
  const head = h(
    "button.step-head",
    { type: "button", onclick: toggle, "data-meaning": "steps" },
    icon("steps"),
    label,
    icon("next"),
  );
  const node = h(".chip", { hidden: true }, head, time, list);
  let [chosen, following, followedTo, latest] = [null, true, 0, null];

  function toggle() {
    chosen = list.hidden;
    update(latest);
  }

  function onOpen() {
    [chosen, following] = [true, false];
    list.classList.add("roomy");
  }

  list.addEventListener("scroll", () => {
    if (list.scrollTop < followedTo - 2) [chosen, following] = [true, false];
  });

  function update(message) {
    latest = message;
    const { steps } = message;
    const running = isGrowing(message);
    for (const step of steps) {
      if (!rows.has(step.id)) rows.set(step.id, row(list, onOpen));
      rows.get(step.id)(step);
    }
    node.hidden = steps.length === 0;
    head.hidden = steps.length === 1;
    node.classList.toggle("single", head.hidden);
    list.hidden = !head.hidden && !(chosen ?? running);
    head.ariaExpanded = String(!list.hidden);
    write(label, `${running ? "Running" : "Ran"} ${steps.length} actions`);
    const end = running ? now() : Date.parse(message.finished_at);
    const waitsForOwner = steps.some((step) => step.state === "pending");
    write(time, end && !waitsForOwner ? duration(end - Date.parse(message.created_at)) : "");
    if (following && running) {
      list.scrollTop = list.scrollHeight;
      followedTo = list.scrollTop;
    }
  }

  return { node, update };
}

/** Adds a row to `list`, and gives the function that updates it. */
function row(list, onOpen) {
  const head = h("button.step-head", { type: "button", onclick: press, "data-meaning": "step" });
  const detail = h(".step-detail", { hidden: true });
  const paintHead = painter(head, (state, [verb, object], summary, atSide) => [
    h(`span.mark.${state}`, { role: "img", "aria-label": state }, icon(ICONS[state] ?? "dot")),
    h(
      "span.step-label",
      verb,
      h(
        "span.quiet",
        [object, summary].map((it) => it && ` · ${it}`),
      ),
    ),
    icon(atSide ? "out" : "next"),
  ]);
  const paintDetail = painter(detail, details);
  let [step, chosen] = [null, null];
  list.append(h(".step", head, detail));

  const readsFile = () => step.kind === "read" && !Object.hasOwn(VERBS, step.tool);

  function press() {
    onOpen();
    if (readsFile()) {
      detail.hidden = false;
      showAtSide(step.label, detail);
    } else {
      chosen = detail.hidden;
      update(step);
    }
  }

  function update(next) {
    step = next;
    paintHead(step.state, wordsOf(step), step.summary, readsFile());
    paintDetail(step);
    if (readsFile()) return;
    detail.hidden = !(chosen ?? isShort(step.diff));
    head.ariaExpanded = String(!detail.hidden);
  }

  return update;
}

function details(step) {
  const { label, state, summary, input, output, diff } = step;
  const part = (title, text) => text && [h("p.caption", title), h("pre", text)];
  const call = isScript(step)
    ? [h("p.caption", "Script"), codeView(input)]
    : part("Call", input || label);
  return [
    diff ? diffView(diff, { applied: state === "done" }) : call,
    part(isScript(step) && output ? "Its calls and result" : "Result", output || summary),
    state === "running" && h("p.caption", "Still running…"),
  ];
}
