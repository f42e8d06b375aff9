// What Cognix itself has to say about a turn. None of it is Markdown.

import { post } from "../core/api.js";
import { whilePublished } from "../core/artifacts.js";
import { askAboutErrorButton, button, showMeButton } from "../core/controls.js";
import { h } from "../core/dom.js";
import { moment } from "../core/format.js";
import { icon } from "../core/icons.js";
import { go } from "../core/navigation.js";
import { send, typedMessage, unsent } from "../core/outbox.js";
import { openOutside } from "../core/place.js";
import { isLastTurn, state } from "../core/state.js";
import { worded } from "../core/words.js";
import { titleWords } from "./calls.js";
import { actions, card } from "./card.js";

const MARKS = {
  stopped: "stop",
  compacted: "memory",
  resumed: "check",
  action: "undo",
  agent_ended: "agent",
  card_waits: "shield",
};

/** Whether a note's buttons still apply. */
export function isOpen(message) {
  if (message.kind === "secret") return Boolean(doubted(message));
  if (message.kind !== "credential") return message.can_continue && isLastTurn(message);
  if (state.turn.state !== "waiting_credential" || state.turn.turn !== message.turn) return false;
  const asksAgain = (it) => it.kind === "credential" && it.created_at > message.created_at;
  return ![...state.messages.values()].some(asksAgain);
}

/** The message as typed, if a doubtful value was hidden in it and it has no later version. */
function doubted({ context }) {
  const typed = context?.doubtful && typedMessage(context.message);
  if (!typed) return null;
  const others = [...state.messages.values(), ...state.queue, ...unsent()];
  return others.some(({ edits }) => edits === typed.id) ? null : typed;
}

function sendAsTyped(note) {
  const { id, text, context, files } = typedMessage(note.context.message);
  send(text, { id: `as-typed-${id}`, context, files, edits: id, as_typed: true });
}

/** An automation's note has the owner's own prompt. */
function textOf({ kind, text, action: id }) {
  const action = state.actions.get(id);
  if (kind === "automation" || action?.agent) return h("span", text);
  return worded(action ? text.replace(action.title, () => titleWords(action)) : text);
}

export function note(message, open) {
  const frame = (tone, symbol, label, ...rest) =>
    card(
      { tone, symbol, label, aside: moment(message.created_at) },
      h("p.plain", textOf(message)),
      rest,
    );
  // With this id the thread continues from a note once, from however many tabs.
  const goOn = () => send("Continue.", { id: `continue-${message.id}` });
  const resume = open && button("Continue", goOn, { look: "primary" });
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
      return frame(
        "amber",
        "key",
        "A secret was removed",
        open && actions(button("Not a secret: send as typed", () => sendAsTyped(message))),
      );
    case "automation":
      return frame("plain", "clock", message.context?.ended ? "Follow-up" : "Automation");
    case "handoff":
      return frame(
        message.outcome === "failed" ? "bad" : "plain",
        "file",
        "Hand-off",
        actions(
          message.links.map((link) => {
            const node = button(link.title, () => openOutside(link.url), { symbol: "out" });
            return whilePublished(link, node);
          }),
        ),
      );
    default:
      return h(
        ".marker",
        h("p", icon(MARKS[message.kind] ?? "dot"), textOf(message)),
        actions(resume, links),
      );
  }
}
