// The panel at the side: a cited section, a file that was read, or an old message.

import { get, route } from "../core/api.js";
import { on } from "../core/bus.js";
import { iconButton, outsideLink } from "../core/controls.js";
import { fill, h } from "../core/dom.js";
import { bare, moment } from "../core/format.js";
import { icon } from "../core/icons.js";
import { live } from "../core/live.js";
import { isWebPage } from "../core/place.js";
import { catchUp, prose } from "./markdown.js";

const roomBeside = matchMedia("(min-width: 1100px)");

export const side = h("dialog.side", { "aria-labelledby": "side-title" });

export function showAtSide(title, content) {
  side.close();
  fill(
    side,
    h(
      "header.bar",
      h("h2", { id: "side-title" }, title),
      iconButton("Close", "close", () => side.close()),
    ),
    h(".side-body", { tabindex: 0 }, content),
  );
  if (roomBeside.matches) side.show();
  else side.showModal();
}

export function showSource({ path, heading }) {
  const page = live("", async () => {
    const { passages } = await get(route`/docs/page?path=${path}`);
    const cited = citedHeading(passages, heading);
    const sections = passages.map((passage, index) =>
      h(
        passage.heading === cited ? "section.passage.cited" : "section.passage",
        passage.heading !== passages[index - 1]?.heading && headingOf(passage),
        prose(passage.text),
      ),
    );
    await catchUp();
    requestAnimationFrame(() => page.querySelector(".cited")?.scrollIntoView({ block: "start" }));
    return sections;
  });
  page.dataset.folder = path.slice(0, path.lastIndexOf("/") + 1); // for its links to other pages
  showAtSide(path, page);
}

const headingOf = ({ heading, url }) =>
  h("h3", isWebPage(url) ? outsideLink(url, heading, icon("out")) : heading);

export function showMessage({ id, created_at }) {
  const message = live("", async () => {
    const { role, text } = await get(route`/messages/${id}`);
    return role === "assistant" ? prose(text) : h("p.plain", text);
  });
  showAtSide(moment(created_at), message);
}

/** A model may cite a heading in short, or as an anchor. */
function citedHeading(passages, cited) {
  const [headings, wanted] = [passages.map((passage) => passage.heading), bare(cited)];
  if (!wanted) return null;
  return (
    headings.find((each) => bare(each) === wanted) ??
    headings.find((each) => bare(each).endsWith(wanted))
  );
}

on("source", showSource);
on("screen", () => side.close());
roomBeside.addEventListener("change", () => side.close());
