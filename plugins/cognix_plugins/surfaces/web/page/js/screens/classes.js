// The classes of one app. Choosing one changes nothing: only the press on Save does, which is
// guarded as Confirm is. Every summary and note is the app's own text.

import { get, patch, route } from "../core/api.js";
import { emit } from "../core/bus.js";
import { announce, button } from "../core/controls.js";
import { fill, h, keyed, write } from "../core/dom.js";
import { live } from "../core/live.js";
import { rows, section, select, textField } from "./parts.js";

const PAGE = 40;
const NAMES = ["Reads at once", "Runs, with Undo", "Asks first", "Closed"];
const NO_CLASS = "Needs a class";

/** `operation` is the one that a card has led to, if any. */
export function classes(host, { operation, isLedTo }) {
  const path = route`/hosts/${host.name}/classes`;
  let kept;
  return live("", async () => {
    if (kept) return kept;
    kept = editor(host, path, (await get(path)).classes, operation);
    if (isLedTo && !operation) requestAnimationFrame(() => kept.scrollIntoView());
    return kept;
  });
}

function editor(host, path, lines, operation) {
  const [group, list] = [h(".section"), h(".section")];
  const count = h("p.quiet.small", { role: "status" });
  const search = textField("Search operations");
  const filter = select({ all: "All classes", ...NAMES, null: NO_CLASS }, "all");
  [search.ariaLabel, search.value, filter.ariaLabel] = ["Search", operation ?? "", "Show"];
  let [limit, isGroupOpen] = [PAGE, false];

  async function save(changed, classOf) {
    const by = (value) => Object.fromEntries(changed.map((it) => [it.operation, value(it)]));
    try {
      lines = (await patch(path, { classes: by(classOf), seen: by((it) => it.note) })).classes;
      announce("Saved");
      emit("classes-saved");
    } catch (error) {
      if (error.code === "stale") lines = (await get(path)).classes;
      throw error;
    } finally {
      drawGroup();
      drawList();
    }
  }

  function drawGroup() {
    const likely = lines.filter((line) => line.probably_reads);
    const open = () => {
      isGroupOpen = true;
      drawGroup();
    };
    const content = isGroupOpen ? decision(likely, save) : button("Review them", open);
    fill(group, likely.length > 0 && keyed([likely, isGroupOpen], groupBox(likely, content)));
  }

  function drawList() {
    const found = matching(lines, search.value, filter.value);
    const more = () => {
      limit += PAGE;
      drawList();
    };
    write(count, `${found.length} of ${lines.length} operations`);
    fill(
      list,
      found.length > 0 && rows(found.slice(0, limit).map((it) => keyed(it, entry(it, save)))),
      found.length > limit && button("Show more", more),
    );
  }

  for (const control of [search, filter]) {
    control.addEventListener("input", () => {
      limit = PAGE;
      drawList();
    });
  }
  drawGroup();
  drawList();
  const finder = h(".finder", search, filter);
  return section(`What Cognix may do in ${host.title}`, group, finder, count, list);
}

/** An operation's whole name finds only it. Those that wait for a class come first. */
function matching(lines, text, wanted) {
  const words = text.toLowerCase().split(/\s+/);
  const has = ({ operation, summary, note }) => {
    const all = `${operation} ${summary} ${note}`.toLowerCase();
    return words.every((word) => all.includes(word));
  };
  const exact = lines.filter((line) => line.operation === text);
  return (exact.length ? exact : lines.filter(has))
    .filter((line) => wanted === "all" || String(line.class) === wanted)
    .sort((one, other) => (other.class === null) - (one.class === null));
}

function entry(line, save) {
  const now = String(line.class);
  const choice = select({ ...NAMES, ...(line.class === null && { null: NO_CLASS }) }, now);
  choice.ariaLabel = `Class of ${line.operation}`;
  const pending = h(".pending");
  choice.addEventListener("change", () => {
    const risk = Number(choice.value);
    const keep = button("Save", () => save([line], () => risk), { look: "primary" });
    const isLooser = risk < 2 && risk < (line.class ?? 3);
    const words = isLooser && h("span.caution", "It will run with no card.");
    fill(pending, choice.value !== now && [words || h("span.quiet", "Not saved yet."), keep]);
  });
  const note = line.note && h(line.class === null ? "pre.note" : "p.quiet.small", line.note);
  return h(
    ".row.operation",
    h(".grow", described(line), line.class !== null && note),
    choice,
    line.class === null && note,
    pending,
  );
}

const described = ({ operation, summary }) => [
  h("code", operation),
  summary && h("span.summary", summary),
];

function groupBox(likely, content) {
  const one = likely.length === 1;
  return h(
    ".likely",
    h("h3", `${likely.length} ${one ? "operation is" : "operations are"} probably a read`),
    h("p.quiet", "That is a guess from names, so each asks first until you decide."),
    content,
  );
}

function decision(likely, save) {
  const boxes = new Map(likely.map((it) => [it, h("input", { type: "checkbox", checked: true })]));
  const allow = () => save(likely, (line) => (boxes.get(line).checked ? 0 : 2));
  return [
    rows(likely.map((it) => h("label.row.operation", boxes.get(it), h(".grow", described(it))))),
    h("p.quiet", "Those that you untick keep asking."),
    button("Let the ticked ones run with no card", allow, { look: "primary" }),
  ];
}
