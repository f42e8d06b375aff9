// The owner's own messages.

import { emit } from "../core/bus.js";
import { copyButton, iconButton } from "../core/controls.js";
import { h } from "../core/dom.js";
import { moment } from "../core/format.js";
import { icon } from "../core/icons.js";
import { withdraw } from "../core/outbox.js";
import { attachmentChip } from "./attaching.js";
import { filesOf } from "./files.js";
import { offerBack } from "./progress.js";

export function ownerMessage(message) {
  const { text, context, surface, edits, created_at } = message;
  const facts = [
    edits && "Edited",
    surface && !["web", "api"].includes(surface) && `From ${surface}`,
    moment(created_at),
  ];
  return h(
    "article.owner",
    { "aria-label": "You" },
    about(context),
    filesOf(message.files),
    text && h("p.bubble", text),
    h(
      ".tools",
      h("span", facts.filter(Boolean).join(" · ")),
      text && copyButton("Copy message", () => text),
      iconButton("Edit message", "edit", () => emit("edit", message)),
    ),
  );
}

export function unsentMessage(message, offline) {
  const takeBack = () => {
    withdraw(message);
    offerBack("Withdrawn.", message);
  };
  return h(
    "article.owner.unsent",
    { "aria-label": "You" },
    h(
      ".attachments",
      message.files?.map((it) => attachmentChip(it)),
    ),
    message.text && h("p.bubble", message.text),
    h(
      ".tools",
      h("span", offline ? "Will be sent when Cognix is back" : "Sending…"),
      offline && iconButton("Withdraw message", "close", takeBack),
    ),
  );
}

function about(context) {
  if (typeof context?.screen === "string")
    return h("p.about", icon("screen"), h("span", `On: ${context.screen}`));
  return (
    typeof context?.error === "string" && h("p.about", icon("alert"), h("span", context.error))
  );
}
