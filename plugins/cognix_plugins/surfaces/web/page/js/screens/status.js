// The apps, the service, its parts, and what there is to mend.

import { get } from "../core/api.js";
import { askAboutErrorButton } from "../core/controls.js";
import { h } from "../core/dom.js";
import { sentence } from "../core/format.js";
import { live } from "../core/live.js";
import { row, rows, section } from "./parts.js";

export const status = () => [hosts(), service()];

/** Apart from the rest, since an app that is down takes a while to say so. */
function hosts() {
  const standing = { ok: ["good", "Working"], problem: ["bad", "Needs you"], off: ["", "Off"] };
  const app = ({ name, title, status, problems }) => {
    const [look, words] = standing[status];
    const detail = problems.join(" ") || null;
    return row(`${name}: ${title}`, detail, h(look ? `span.tag.${look}` : "span.tag", words));
  };
  return live("hosts.changed settings.changed", async () =>
    section("Apps", rows((await get("/hosts")).hosts.map(app))),
  );
}

function service() {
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
