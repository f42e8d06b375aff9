// What Cognix watches.

import { get, patch, post, remove, route } from "../core/api.js";
import { button, iconButton } from "../core/controls.js";
import { h } from "../core/dom.js";
import { moment, sentence } from "../core/format.js";
import { live } from "../core/live.js";
import { showAtSide, side } from "../thread/side.js";
import { deleteButton, pauseSetting, row, rows, rowsOr, section } from "./parts.js";
import { editWatchForm, newWatchForm } from "./watch-form.js";

export function watches() {
  const list = live("watch.changed", async () =>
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

function entry(watch) {
  const { id, title, urgent, paused, channels, schedule, next_at, problem } = watch;
  const path = route`/watches/${id}`;
  const form = () => editWatchForm(watch, () => side.close());
  const edit = () => showAtSide("Edit watch", drawnOnce(form));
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
    iconButton("Edit", "edit", edit),
    iconButton(paused ? "Resume" : "Pause", paused ? "play" : "pause", () =>
      patch(path, { paused: !paused }),
    ),
    deleteButton("Delete", () => remove(path)),
  );
}
