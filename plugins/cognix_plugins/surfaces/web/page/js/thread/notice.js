// A notice or a digest. All of it is plain text.

import { post, route } from "../core/api.js";
import { emit } from "../core/bus.js";
import { button, showMeButton } from "../core/controls.js";
import { h } from "../core/dom.js";
import { moment } from "../core/format.js";
import { actions, card } from "./card.js";

export function notice({ id, text, created_at, notice: { kind, urgent, lines, more } }) {
  const label = { digest: "While you were away", reminder: "Reminder" }[kind] ?? "Notice";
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
      lines.length === 1 && lines[0].link && showMeButton(lines[0].link),
      button("Explain", explain, { symbol: "question" }),
    ),
  );
}

function line({ text, detail, link, at, count, problem, late, resolved }, oneOfMany) {
  const tags = [count > 1 && `${count} times`, late && "Late", resolved && "Resolved"];
  return h(
    resolved ? "li.quiet" : "li",
    h(
      ".grow",
      h(
        "p.plain",
        text,
        problem && !resolved && [" ", h("span.tag.bad", "Problem")],
        tags.map((tag) => tag && [" ", h("span.tag", tag)]),
      ),
      detail && h("p.plain.quiet.small", detail),
    ),
    oneOfMany && link && showMeButton(link),
    (oneOfMany || late) && h("span.time", moment(at)),
  );
}
