// A plan's counts, progress and steps. Only one page of steps is drawn, and a step's details only
// once it is opened, so that the longest plan costs no more than a short one.

import { iconButton, outsideLink } from "../core/controls.js";
import { fill, h, painter, write } from "../core/dom.js";
import { count } from "../core/format.js";
import { icon } from "../core/icons.js";
import { isEdits, moveStep } from "../core/state.js";
import { plainValue, worded } from "../core/words.js";
import { following } from "./card.js";
import { diffWords } from "./calls.js";
import { argumentsOf, exactCall, noteOf, titleOf } from "./change.js";
import { undo } from "./decisions.js";
import { diffView, gistOf } from "./diff.js";
import { leaveOut, leftOut } from "./left-out.js";

const PAGE = 100;
const FEW = 7;
/** A step's word and tone, by its state. */
const STANDING = {
  pending: ["Waits", ""],
  running: ["Running", "ask"],
  undoing: ["Undoing", "ask"],
  applied: ["Done", "good"],
  undone: ["Undone", ""],
  skipped: ["Left out", ""],
  cancelled: ["Not run", ""],
  stale: ["Stale", "amber"],
  refused: ["Refused", "amber"],
  failed: ["Failed", "bad"],
  unknown: ["Unknown", "bad"],
};

/** Where the owner is in each plan, which outlives a redraw. */
const places = new Map();

const countWords = (line) => line.replace(/ → .*/, plainValue);

export const countsOf = ({ counts }) =>
  h(
    "ul.counts",
    counts.map((line) => h("li", countWords(line))),
  );

export function progressOf(action) {
  const [bar, words] = [h("progress", { "aria-label": "Progress" }), h("span.time")];
  const show = ({ progress }) => {
    if (!progress) return;
    const [done, total] = progress.replaceAll(",", "").match(/\d+/g);
    Object.assign(bar, { max: total, value: done });
    write(words, progress);
  };
  show(action);
  return following(action, "action.step", show, h(".plan-progress", bar, words));
}

export function stepsOf(action) {
  const { id, steps } = action;
  const isChoice = action.state === "pending";
  if (!places.has(id)) places.set(id, { query: "", first: 0, opened: new Set() });
  const place = places.get(id);
  const [list, range, rows] = [h("ol.plan-steps"), h("span.time", { role: "status" }), new Map()];
  const all = h("input", { type: "checkbox", "aria-label": "Include all of these steps" });
  const find = isEdits(action) ? "Find a file" : "Find a step";
  const search = h("input.field", { placeholder: find, "aria-label": find });
  const earlier = iconButton("Earlier steps", "back", () => drawPage(place.first - PAGE));
  const later = iconButton("Later steps", "next", () => drawPage(place.first + PAGE));
  const openAll = iconButton("Open every diff", "expand", () => {
    const isOpen = openAll.ariaExpanded === "true";
    place.opened = new Set(isOpen ? [] : steps.keys());
    drawPage(place.first);
  });
  const isFree = (position) => steps[position].state === "pending";
  let found = [];

  function drawPage(first) {
    found = matching(steps, place.query);
    place.first = first < found.length ? first : 0;
    const shown = found.slice(place.first, place.first + PAGE);
    rows.clear();
    for (const position of shown) rows.set(position, row(action, position, place.opened));
    fill(
      list,
      [...rows.values()].map(({ node }) => node),
    );
    list.scrollTop = 0;
    openAll.ariaExpanded = String(place.opened.size === steps.length);
    const end = place.first + shown.length;
    earlier.hidden = later.hidden = found.length <= PAGE;
    [earlier.disabled, later.disabled] = [place.first === 0, end === found.length];
    const total = count(found.length, isEdits(action) ? "file" : "step");
    write(range, later.hidden ? total : `${place.first + 1}–${end} of ${total}`);
    showChoice();
  }

  function showChoice() {
    const out = new Set(leftOut(id));
    for (const [position, { box }] of rows) box.checked = isFree(position) && !out.has(position);
    const free = found.filter(isFree);
    const included = free.filter((position) => !out.has(position)).length;
    all.checked = included === free.length;
    all.indeterminate = included > 0 && !all.checked;
  }

  function showStep(event) {
    moveStep(action, event);
    rows.get(event.step)?.update();
  }

  all.addEventListener("change", () => leaveOut(id, found, !all.checked));
  search.value = place.query;
  search.addEventListener("input", () => {
    place.query = search.value;
    drawPage(0);
  });
  drawPage(place.first);
  const node = h(
    ".plan",
    steps.length > (isEdits(action) ? 1 : FEW) &&
      h(
        ".plan-bar",
        isChoice && h("label.choice", all),
        search,
        range,
        earlier,
        later,
        isEdits(action) && openAll,
      ),
    list,
  );
  return isChoice
    ? following(action, "left-out", showChoice, node)
    : following(action, "action.step", showStep, node);
}

/** The positions of the steps that have every word. */
function matching(steps, query) {
  const words = query.toLowerCase().split(/\s+/).filter(Boolean);
  return [...steps.keys()].filter((position) => {
    const { title, diff, note, state, reason } = steps[position];
    const parts = [title, diff, note, reason, state !== "pending" && STANDING[state]?.[0]];
    return words.every((word) => parts.some((part) => part && part.toLowerCase().includes(word)));
  });
}

function row(action, position, opened) {
  const step = action.steps[position];
  const isChoice = action.state === "pending";
  const box = h("input", {
    type: "checkbox",
    "aria-label": `Include step ${position + 1}`,
    disabled: step.state !== "pending",
    onchange: () => leaveOut(action.id, [position], !box.checked),
  });
  const [standing, why, detail] = [h("span.standing"), h("p.why"), h(".plan-detail")];
  const head = h(
    "button.plan-head",
    { type: "button", onclick: () => open(!opened.has(position)), "data-meaning": "step" },
    h("span.time", String(position + 1)),
    h("span.grow", titleOf(step, { linked: false }), h("code.change", gistOf(step.diff))),
    isChoice && step.state === "pending"
      ? !step.reversible && h("span.tag.amber", "No Undo")
      : standing,
    icon("next"),
  );
  const paint = painter(standing, (state) => {
    const [word, tone] = STANDING[state] ?? [state, ""];
    return h("span", { class: `tag ${tone}` }, word);
  });

  function open(isOpen) {
    opened[isOpen ? "add" : "delete"](position);
    head.ariaExpanded = String(isOpen);
    fill(detail, isOpen && details(step, isEdits(action)));
  }

  function update() {
    paint(step.state);
    fill(why, step.reason && worded(step.reason));
  }

  open(opened.has(position));
  update();
  const canUndo = action.buttons.undo && step.state === "applied" && step.reversible;
  const undoOne =
    canUndo &&
    action.steps.length > 1 &&
    iconButton(`Undo only: ${step.title}`, "undo", () => undo(action, [position]));
  const node = h("li", isChoice && h("label.choice", box), head, undoOne, why, detail);
  return { node, box, update };
}

function details(step, isFile) {
  const applied = ["pending", "applied"].includes(step.state);
  return [
    step.thing?.url && h("p", outsideLink(step.thing.url, step.thing.url)),
    step.diff && diffView(diffWords(step), { applied }),
    noteOf(step),
    !isFile && [argumentsOf(step), exactCall(step)],
  ];
}
