// Each app with its health and its switch, and the classes of one of them.

import { get } from "../core/api.js";
import { whileShown } from "../core/bus.js";
import { button } from "../core/controls.js";
import { fill, h } from "../core/dom.js";
import { capitalized } from "../core/format.js";
import { live } from "../core/live.js";
import { go, screenQuery } from "../core/navigation.js";
import { worded } from "../core/words.js";
import { classes } from "./classes.js";
import { empty, row, rows, section, switchIn } from "./parts.js";

const STANDING = {
  ok: ["span.tag.good", "Working"],
  problem: ["span.tag.bad", "Needs you"],
  off: ["span.tag", "Off"],
};

export function apps() {
  const query = screenQuery();
  let [drawnFor, content] = [null, null];
  // Only a change of the hosts draws it again, so that a search and an unsaved choice stay.
  return live("hosts.changed settings.changed", async () => {
    const { hosts } = await get("/status");
    if (drawnFor !== JSON.stringify(hosts)) content = draw(hosts, query);
    drawnFor = JSON.stringify(hosts);
    return content;
  });
}

function draw(hosts, query) {
  const open = hosts.filter((host) => host.has_classes && host.enabled);
  const named = open.find((host) => host.name === query.get("host"));
  const chosen = named ?? open[0];
  const operation = named && query.get("operation");
  const lead = (host) =>
    open.length > 1 &&
    open.includes(host) &&
    button("Classes", () => go(`apps?host=${encodeURIComponent(host.name)}`), {
      "aria-label": `Classes of ${host.name}`,
      "aria-current": host === chosen && "true",
    });
  const entries = new Map(hosts.map((host) => [host.name, entry(host, lead(host))]));
  const connected = section("Connected", rows([...entries.values()].map((it) => it.node)));
  const lines = chosen && classes(chosen, { operation, isLedTo: Boolean(named) });
  whileShown(connected, "classes-saved online", () => check(entries));
  check(entries);
  return [
    operation ? [lines, connected] : [connected, lines],
    hosts.every((host) => host.kind === "local") &&
      empty(
        "To add an app, run “cognix connect” with its address in a terminal.",
        "How do I connect an app?",
      ),
  ];
}

/** Apart from the rest, since an app that is down takes a while to say so. */
async function check(entries) {
  try {
    for (const host of (await get("/hosts")).hosts) entries.get(host.name)?.show(host);
  } catch (error) {
    for (const { show } of entries.values()) show({ status: "problem", problems: [error.message] });
  }
}

function entry({ name, kind, title, url }, lead) {
  const [standing, problems] = [h("span", h("span.tag", "Checking…")), h("span.problems")];
  const show = ({ status, problems: lines }) => {
    fill(standing, h(...STANDING[status]));
    fill(problems, lines.map(worded));
  };
  const control = switchIn("hosts", name);
  control.ariaLabel = `Use ${name}`;
  const facts = [name, kind, url].filter(Boolean).join(" · ");
  const node = row([capitalized(title), " ", standing], [facts, problems], lead, control);
  node.classList.add("host");
  return { node, show };
}
