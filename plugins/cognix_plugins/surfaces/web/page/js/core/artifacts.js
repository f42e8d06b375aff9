// Which artifacts are still published, so that nothing offers to show or undo a deleted one.

import { get } from "./api.js";
import { on } from "./bus.js";

let [published, latest] = [null, 0];

/** Has `control` hidden while `link` leads to an artifact that is gone. */
export function whilePublished(link, control) {
  if (link?.name !== "artifact") return control;
  control.dataset.artifact = link.url.split("/").pop();
  show(control);
  return control;
}

const show = (control) => (control.hidden = published?.has(control.dataset.artifact) === false);

async function refresh() {
  const mine = ++latest;
  const answer = await get("/artifacts").catch(() => null);
  if (!answer || mine !== latest) return;
  published = new Set(answer.artifacts.map(({ id }) => id));
  document.querySelectorAll("[data-artifact]").forEach(show);
}

on("artifact.changed", ({ id }) => published?.add(id));
on("loaded artifact.changed", refresh);
