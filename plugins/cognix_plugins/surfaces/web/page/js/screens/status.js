// The service, its parts, and what there is to mend.

import { get } from "../core/api.js";
import { askAboutErrorButton } from "../core/controls.js";
import { h } from "../core/dom.js";
import { sentence } from "../core/format.js";
import { live } from "../core/live.js";
import { row, rows, section } from "./parts.js";

export function status() {
  return live("settings.changed", async () => {
    const { version, url, health } = await get("/status");
    const troubles = [...health.problems, ...health.warnings];
    const part = ([name, standing]) =>
      row(
        sentence(name),
        null,
        h(`span.tag.${standing === "running" ? "good" : "bad"}`, sentence(standing)),
      );
    return [
      troubles.length > 0 &&
        section(
          "To mend",
          rows(troubles.map((words) => row(words, null, askAboutErrorButton(words)))),
        ),
      section("Service", rows(row("Version", null, version), row("Address", null, url))),
      section("Parts", rows(Object.entries(health.actors).map(part))),
    ];
  });
}
