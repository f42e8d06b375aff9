// What Cognix watches.

import { get, patch, post, remove, route } from "../core/api.js";
import { button, iconButton } from "../core/controls.js";
import { h } from "../core/dom.js";
import { capitalized, momentIn, sentence } from "../core/format.js";
import { icon } from "../core/icons.js";
import { live } from "../core/live.js";
import { state } from "../core/state.js";
import { worded } from "../core/words.js";
import { showAtSide, showMessage, side } from "../thread/side.js";
import { deleteButton, pauseSetting, row, rows, rowsOr, section } from "./parts.js";
import { editWatchForm, isAutomation, newWatchForm } from "./watch-form.js";
import { hookSetting } from "./watch-hook.js";

const CHANGES = "watch.changed watch.read turn.changed message.added settings.changed";
/** The word and the tone for how a run went. */
const OUTCOMES = {
  queued: ["Queued", "ask"],
  running: ["Running", "ask"],
  completed: ["Done", "good"],
  interrupted: ["Stopped", "amber"],
  limit: ["Usage limit", "amber"],
  dropped: ["Not run", "amber"],
  failed: ["Failed", "bad"],
};
/** The watches whose runs the owner has unfolded. */
const unfolded = new Set();

export function watches() {
  const list = live(CHANGES, async () =>
    rowsOr(
      (await get("/watches")).watches,
      entry,
      "Nothing is watched until you ask. Add a watch below, or tell Cognix what to look out for.",
      "What can you watch for me?",
    ),
  );
  return [
    section(null, rows(pauseSetting())),
    section("Watching", list),
    section("New watch", drawnOnce(newWatchForm)),
  ];
}

/** A connection that comes back must not empty a form. */
function drawnOnce(form) {
  let kept;
  return live("", async () => (kept ??= await form()));
}

const isPolled = ({ every_minutes, schedule }) => Boolean(every_minutes && !schedule);

function entry(watch) {
  const { id, kind, title, urgent, paused, channels, schedule, problem, held, runs } = watch;
  const path = route`/watches/${id}`;
  const form = async () => [
    await editWatchForm(watch, () => side.close()),
    isPolled(watch) && hookSetting(watch),
  ];
  const edit = () => showAtSide("Edit watch", drawnOnce(form));
  const facts = [
    paused && "Paused",
    schedule && capitalized(schedule),
    isPolled(watch) && !paused && `Checked ${rhythm(watch)}`,
    urgent && "Urgent",
    channels && `Tells only: ${["the thread", ...channels.map(sentence)].join(", ")}`,
  ];
  const trouble = problem ?? held;
  const node = row(
    title,
    [facts.filter(Boolean).join(" · "), trouble && h("span.caution", worded(trouble))],
    problem && isPolled(watch) && !paused && button("Check now", () => post(`${path}/check`)),
    isAutomation(kind) && button("Run now", () => post(`${path}/run`)),
    iconButton("Edit", "edit", edit),
    iconButton(paused ? "Resume" : "Pause", paused ? "play" : "pause", () =>
      patch(path, { paused: !paused }),
    ),
    deleteButton("Delete", () => remove(path)),
  );
  node.classList.add("watch");
  if (runs.length) node.append(lastRuns(id, runs));
  return node;
}

function rhythm({ every_minutes: minutes, has_hook }) {
  const [number, unit] = minutes % 60 ? [minutes, "minute"] : [minutes / 60, "hour"];
  const every = number === 1 ? unit : `${number} ${unit}s`;
  return `every ${every}${has_hook ? ", and when its hook is called" : ""}`;
}

function lastRuns(id, runs) {
  const ontoggle = ({ target }) => (target.open ? unfolded.add(id) : unfolded.delete(id));
  return h(
    "details.runs",
    { open: unfolded.has(id), ontoggle },
    h("summary", "Last runs", icon("next"), outcomeOf(runs[0])),
    h("ul.lines", runs.map(run)),
  );
}

function run(each) {
  const { at, cause, outcome, message } = each;
  const read = () => showMessage({ id: message, created_at: at });
  return h(
    "li",
    h(".grow", h("p.plain", cause), h("p.time", momentIn(state.status?.timezone, at))),
    outcomeOf(each),
    outcome === "completed" && button("Read", read),
  );
}

function outcomeOf({ outcome }) {
  const [word, tone] = OUTCOMES[outcome];
  return h(`span.tag.${tone}`, word);
}
