// A reply's steps, folded into one chip.

import { h, painter, write } from "../core/dom.js";
import { count, duration } from "../core/format.js";
import { icon } from "../core/icons.js";
import { isGrowing, now } from "../core/state.js";
import { isOwnTool, withoutAdvice, wordsOf } from "./calls.js";
import { codeView } from "./change.js";
import { diffView, isShort } from "./diff.js";
import { showAtSide } from "./side.js";

const ICONS = { running: "dot", done: "check", pending: "pause", refused: "ban", failed: "alert" };

const isScript = ({ tool }) => tool === "script_run";

/** A mark already says that a step was applied. Why a call failed is worded for the model. */
function outcomeOf({ state, summary, input, label, tool }) {
  const isCall = input || label === tool; // the second has no arguments
  if (state === "failed" && isCall) return "failed";
  return summary === "applied" ? "" : withoutAdvice(summary);
}

function tallyOf(steps, running) {
  const refused = steps.filter((step) => step.state === "refused").length;
  const others = count(steps.length - refused, "action");
  return `${running ? "Running" : "Ran"} ${others}${refused ? ` · ${refused} not run` : ""}`;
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
    write(label, tallyOf(steps, running));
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

  const readsFile = () => step.kind === "read" && !isOwnTool(step.tool);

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
    paintHead(step.state, wordsOf(step), outcomeOf(step), readsFile());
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
  const failed = state === "failed";
  const result = output || (!failed && summary);
  return [
    diff ? diffView(diff, { applied: state === "done" }) : call,
    part(isScript(step) && output ? "Its calls and result" : "Result", result),
    failed && part("Why it failed", summary),
    state === "running" && h("p.caption", "Still running…"),
  ];
}
