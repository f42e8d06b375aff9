// What Cognix has published.

import { get, remove, route } from "../core/api.js";
import { outsideLink } from "../core/controls.js";
import { moment } from "../core/format.js";
import { live } from "../core/live.js";
import { deleteButton, row, rowsOr } from "./parts.js";

export function artifacts() {
  const entry = ({ id, name, url, created_at }) =>
    row(
      outsideLink(url, name),
      moment(created_at),
      deleteButton("Delete", () => remove(route`/artifacts/${id}`)),
    );
  return live("artifact.changed", async () =>
    rowsOr(
      (await get("/artifacts")).artifacts,
      entry,
      "Nothing is published yet. Ask Cognix to publish a note or a report.",
      "What is an artifact?",
    ),
  );
}
