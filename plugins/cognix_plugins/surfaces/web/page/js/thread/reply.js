// What a model writes: its thinking, its steps and its text. One view serves from first to last.

import { emit } from "../core/bus.js";
import { copyButton, outsideLink, showMeButton } from "../core/controls.js";
import { h, painter, write } from "../core/dom.js";
import { moment } from "../core/format.js";
import { icon } from "../core/icons.js";
import { isWebPage } from "../core/place.js";
import { isGrowing, state } from "../core/state.js";
import { filesOf } from "./files.js";
import { Markdown } from "./markdown.js";
import { chip } from "./steps.js";

const STILL_MS = 700;

export function work() {
  const [thought, steps, text] = [h("p.plain"), chip(), new Markdown()];
  const thinking = h("details.thinking", h("summary", "Thinking", icon("next")), thought);
  const hasPaused = pauseFinder();
  const node = h(".work", thinking, steps.node, text.node);

  function update(message) {
    thinking.hidden = !(message.thinking && state.settings.show_thinking);
    const shown = thought.textContent;
    if (!message.thinking.startsWith(shown)) write(thought, message.thinking);
    else if (message.thinking !== shown) thought.append(message.thinking.slice(shown.length));
    steps.update(message);
    if (message.sources.length)
      node.dataset.sources = JSON.stringify(message.sources.map(({ path }) => path));
    text.set(message.text, !isGrowing(message) || hasPaused(message));
  }

  return { node, update };
}

/**
 * Tells whether a text has come to rest with its last block still open, which the owner should not
 * wait to read: a new step has begun, or it ended a sentence and something has it waiting.
 */
function pauseFinder() {
  let [length, since, steps, paused] = [0, 0, Infinity, false];
  return (message) => {
    if (message.text.length !== length) {
      [length, since, paused] = [message.text.length, performance.now(), false];
    }
    const isHeld = message.steps.some((step) => ["running", "pending"].includes(step.state));
    const isStill =
      performance.now() - since > STILL_MS && /[.!?:…]\s*$/.test(message.text.slice(-9));
    paused ||= message.steps.length > steps || (isHeld && isStill);
    steps = message.steps.length;
    return paused;
  };
}

export function reply() {
  const body = work();
  const foot = h(".reply-foot");
  const paintFoot = painter(foot, footer);
  return {
    node: h("article.reply", { "aria-label": "Cognix" }, body.node, foot),
    update(message) {
      body.update(message);
      if (!isGrowing(message)) paintFoot(message);
    },
  };
}

function footer({ text, sources, unbacked, unanswered, links, files, brain, created_at }) {
  return [
    filesOf(files),
    unbacked.length > 0 &&
      h("p.caution", icon("alert"), `Cited, but never looked up: ${unbacked.join(", ")}`),
    unanswered && h("p.quiet.small", "The docs do not answer this. It is listed under Doc gaps."),
    sources.length > 0 &&
      h(".sources", { role: "group", "aria-label": "Sources" }, sources.map(source)),
    links.length > 0 && h(".actions", links.map(showMeButton)),
    text &&
      h(
        ".tools",
        copyButton("Copy reply", () => text),
        h("span", [moment(created_at), brain].filter(Boolean).join(" · ")),
      ),
  ];
}

/** Opens the real page where there is one, and else our copy of it. */
function source(cited) {
  const name = h("span", cited.heading || cited.path);
  if (isWebPage(cited.url)) {
    const link = outsideLink(cited.url, icon("book"), name, icon("out"));
    return Object.assign(link, { className: "pill" });
  }
  const onclick = () => emit("source", cited);
  return h("button.pill", { type: "button", title: cited.path, onclick }, icon("book"), name);
}
