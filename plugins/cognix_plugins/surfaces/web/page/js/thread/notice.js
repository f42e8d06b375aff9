// A notice or a digest. All of it is plain text.

import { post, route } from "../core/api.js";
import { emit } from "../core/bus.js";
import { button, popover, showMeButton, showMeLink, toast } from "../core/controls.js";
import { h } from "../core/dom.js";
import { moment } from "../core/format.js";
import { icon } from "../core/icons.js";
import { isWebPage } from "../core/place.js";
import { actions, card } from "./card.js";

const SNOOZES = {
  "For 10 minutes": "in 10 minutes",
  "For an hour": "in 1 hour",
  "Until tomorrow morning": "tomorrow at 9am",
};

export function headingOf({ kind, held }) {
  const digest = held ? "While notices were held" : "While you were away";
  return { digest, reminder: "Reminder" }[kind] ?? "Notice";
}

export function notice({ id, text, created_at, notice: told }) {
  const { urgent, lines, more, can_snooze } = told;
  const label = headingOf(told);
  const explain = async () => {
    await post(route`/messages/${id}/explain`);
    emit("latest");
  };
  return card(
    {
      tone: urgent ? "amber" : "plain",
      symbol: "bell",
      label: urgent ? `${label} · urgent` : label,
      aside: moment(created_at),
    },
    lines.length
      ? h(
          "ul.lines",
          lines.map((each) => line(each, lines.length > 1)),
        )
      : h("p.plain", text),
    more > 0 && h("p.quiet", `And ${more} more.`),
    actions(
      lines.length === 1 && isLinkedApart(lines[0]) && showMeButton(lines[0].link),
      can_snooze && snoozeMenu(id),
      button("Explain", explain, { symbol: "question" }),
    ),
  );
}

function snoozeMenu(id) {
  const opener = h("button.button", { type: "button" }, icon("clock"), "Snooze");
  const choice = ([label, when]) => button(label, () => snooze(when), { look: "ghost item" });
  const menu = popover(opener, "Snooze", () => Object.entries(SNOOZES).map(choice));

  async function snooze(when) {
    const { schedule, quiet } = await post(route`/notices/${id}/snooze`, { when });
    menu.hidePopover();
    toast(`You will be reminded again ${schedule}. ${quiet ?? ""}`.trim());
  }

  return [opener, menu];
}

/** A line about an item ends in its title, which is then its link. Any other link is a button. */
const titleIn = ({ text, link }) => isWebPage(link?.url) && /^(.*?: )“(.+)”$/.exec(text);

/** A link that could lead anywhere names its site, and that stays in sight. */
const isLinkedApart = (each) =>
  each.link && (!titleIn(each) || each.link.title.includes(URL.parse(each.link.url)?.hostname));

function linked(each) {
  const [, lead, title] = titleIn(each) || [];
  return title ? [lead, showMeLink(each.link, title)] : each.text;
}

function line(each, oneOfMany) {
  const { detail, link, at, count, problem, late, resolved } = each;
  const tags = [count > 1 && `${count} times`, late && "Late", resolved && "Resolved"];
  return h(
    resolved ? "li.quiet" : "li",
    h(
      ".grow",
      h(
        "p.plain",
        linked(each),
        problem && !resolved && [" ", h("span.tag.bad", "Problem")],
        tags.map((tag) => tag && [" ", h("span.tag", tag)]),
      ),
      detail && h("p.plain.quiet.small", detail),
    ),
    oneOfMany && isLinkedApart(each) && showMeButton(link),
    (oneOfMany || late) && h("span.time", moment(at)),
  );
}
