// The service, its parts, and what there is to mend.

import { get } from "../core/api.js";
import { askAboutErrorButton } from "../core/controls.js";
import { h } from "../core/dom.js";
import { sentence } from "../core/format.js";
import { live } from "../core/live.js";
import { lastMessage } from "../core/state.js";
import { worded } from "../core/words.js";
import { row, rows, section } from "./parts.js";

const FAILURES = { failed: "Failing", limit: "Usage limit", credential: "Not signed in" };
const PARTS = {
  driver: "Answers",
  gate: "Cards and changes",
  mcp: "MCP servers",
  openapi: "Apps",
  picode: "PiCode",
  web: "Push notifications",
};

/** The note of a failure that no answer has followed. */
function lastFailure() {
  const isAnswer = ({ role, outcome, brain }) =>
    role === "assistant" && outcome === "completed" && brain;
  const last = lastMessage((it) => isAnswer(it) || Object.hasOwn(FAILURES, it.kind));
  return last && !isAnswer(last) ? last : null;
}

function brainRow(brain, obstacle, failure) {
  const trouble = brain ? (obstacle ? "Cannot run" : FAILURES[failure?.kind]) : "Docs only";
  const tag = h(`span.tag.${trouble ? "bad" : "good"}`, trouble ?? "Ready");
  return row(brain?.title ?? "No brain", brain?.model, tag);
}

export function status() {
  return live("status turn.changed", async () => {
    const { version, url, health, brain, obstacle } = await get("/status");
    const failure = brain && lastFailure();
    const troubles = [obstacle, failure?.text].filter(Boolean);
    troubles.push(...health.problems, ...health.warnings);
    const part = ([name, standing]) =>
      row(
        PARTS[name] ?? sentence(name),
        null,
        h(`span.tag.${standing === "running" ? "good" : "bad"}`, sentence(standing)),
      );
    return [
      troubles.length > 0 &&
        section(
          "To mend",
          rows(troubles.map((words) => row(worded(words), null, askAboutErrorButton(words)))),
        ),
      section("Brain", rows(brainRow(brain, obstacle, failure))),
      section("Service", rows(row("Version", null, version), row("Address", null, url))),
      section("Parts", rows(Object.entries(health.actors).map(part))),
    ];
  });
}
