// Notes and notices: what Cognix itself has to say. All of it is plain text.

import { post, route } from "../core/api.js";
import { emit } from "../core/bus.js";
import { askAboutErrorButton, button, showMeButton } from "../core/controls.js";
import { h } from "../core/dom.js";
import { moment } from "../core/format.js";
import { icon } from "../core/icons.js";
import { go } from "../core/navigation.js";
import { send } from "../core/outbox.js";
import { openOutside } from "../core/place.js";
import { isLastTurn, state } from "../core/state.js";
import { actions, card } from "./card.js";

const MARKS = { stopped: "stop", compacted: "memory", action: "undo", agent_ended: "agent" };

/** Whether a note's buttons still apply. */
export function isOpen(message) {
  if (message.kind !== "credential") return message.can_continue && isLastTurn(message);
  return state.turn.state === "waiting_credential" && state.turn.turn === message.turn;
}

export function note(message, open) {
  const frame = (tone, symbol, label, ...rest) =>
    card(
      { tone, symbol, label, aside: moment(message.created_at) },
      h("p.plain", message.text),
      rest,
    );
  const resume = open && button("Continue", () => send("Continue."), { look: "primary" });
  const links = message.links.map(showMeButton);
  const switchBrain = button("Switch brain", () => go("brains"));
  switch (message.kind) {
    case "failed":
      return frame(
        "bad",
        "alert",
        "Something went wrong",
        actions(resume, askAboutErrorButton(message.text)),
      );
    case "limit":
      return frame(
        "amber",
        "clock",
        "Usage limit",
        message.resets_at && h("p.quiet", `On this device's clock: ${moment(message.resets_at)}.`),
        actions(switchBrain),
      );
    case "credential":
      return frame(
        "amber",
        "key",
        "Sign-in needed",
        open &&
          actions(
            button("I have signed in", () => post("/credential/retry"), { look: "primary" }),
            switchBrain,
            button("Cancel", () => post("/credential/cancel")),
          ),
      );
    case "secret":
      return frame("amber", "key", "A secret was removed");
    case "automation":
      return frame("plain", "clock", "Automation");
    case "handoff":
      return frame(
        message.outcome === "failed" ? "bad" : "plain",
        "file",
        "Hand-off",
        actions(
          message.links.map((link) =>
            button(link.title, () => openOutside(link.url), { symbol: "out" }),
          ),
        ),
      );
    default:
      return h(
        ".marker",
        h("p", icon(MARKS[message.kind] ?? "dot"), h("span", message.text)),
        actions(resume, links),
      );
  }
}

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
