// The questions that the docs did not answer.

import { get, remove, route } from "../core/api.js";
import { button } from "../core/controls.js";
import { count, moment } from "../core/format.js";
import { live } from "../core/live.js";
import { ask } from "../core/navigation.js";
import { deleteButton, row, rowsOr } from "./parts.js";

export function gaps() {
  const entry = ({ id, question, count: times, asked_at }) =>
    row(
      question,
      `Asked ${count(times, "time")}, last ${moment(asked_at)}`,
      button("Ask again", () => ask(question)),
      deleteButton("Dismiss", () => remove(route`/gaps/${id}`)),
    );
  return live("gap.changed", async () =>
    rowsOr(
      (await get("/gaps")).gaps,
      entry,
      "No gaps. Questions that the docs cannot answer will be listed here.",
      "What is a doc gap?",
    ),
  );
}
