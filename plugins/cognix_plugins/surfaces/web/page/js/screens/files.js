// The stored files, newest first.

import { get, remove, route } from "../core/api.js";
import { emit } from "../core/bus.js";
import { button, iconButton } from "../core/controls.js";
import { h } from "../core/dom.js";
import { bytes, count, moment } from "../core/format.js";
import { live } from "../core/live.js";
import { save } from "../thread/files.js";
import { deleteButton, row, rowsOr } from "./parts.js";

const PAGE = 100;

export function files() {
  let limit = PAGE;
  const more = () => {
    limit += PAGE;
    emit("more-files");
  };
  return live("file.changed more-files", async () => {
    const all = (await get("/files")).files;
    all.sort((one, other) => Date.parse(other.created_at) - Date.parse(one.created_at));
    const total = all.reduce((sum, { size }) => sum + size, 0);
    return h(
      ".stack",
      all.length > 0 && h("p.quiet.small", `${count(all.length, "file")}, ${bytes(total)} in all`),
      rowsOr(
        all.slice(0, limit),
        entry,
        "No file is stored. Paste, drop or pick one in the thread to attach it.",
        "What can you do with a file?",
      ),
      all.length > limit && button("Show more", more),
    );
  });
}

function entry(file) {
  const { id, name, size, source, created_at, note } = file;
  const facts = [bytes(size), source === "owner" ? "From you" : "From Cognix", moment(created_at)];
  return row(
    h("bdi", name),
    [...facts, note].filter(Boolean).join(" · "),
    iconButton(`Download ${name}`, "down", () => save(file)),
    deleteButton("Delete", () => remove(route`/files/${id}`)),
  );
}
