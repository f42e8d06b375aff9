// The lists: activity, agents, memory, artifacts, doc gaps and health.

import { get, getPage, patch, post, remove, route } from "../core/api.js";
import { askAboutErrorButton, button, iconButton, onEnter, outsideLink } from "../core/controls.js";
import { fill, h } from "../core/dom.js";
import { count, moment, sentence } from "../core/format.js";
import { live } from "../core/live.js";
import { ask } from "../core/navigation.js";
import { actionCard } from "../thread/actions.js";
import { agentControls, standingTag } from "../thread/agent.js";
import { deleteButton, empty, row, rows, rowsOr, section } from "./parts.js";

const ACTIVITY_PAGE = 30;

export function activity() {
  async function page(path) {
    const { actions, limit } = await getPage(path, ACTIVITY_PAGE);
    const cards = actions.toReversed().map(actionCard);
    if (actions.length < limit) return cards;
    const older = button("Show older", async () =>
      older.replaceWith(...(await page(route`/actions?before=${actions[0].id}`))),
    );
    return [...cards, older];
  }
  return live("action.changed", async () => {
    const cards = await page("/actions");
    return cards.length
      ? h(".stack", cards)
      : empty(
          "Cognix has changed nothing yet. Each change will be listed here, with Undo.",
          "What can you change for me?",
        );
  });
}

export function agents() {
  const entry = (agent) =>
    h(
      ".stack.padded",
      h("p.spread", h("strong", agent.name), standingTag(agent.state)),
      h("p.plain.clamped", agent.task),
      h("p.quiet.small", [agent.cli, agent.folder, agent.reason].filter(Boolean).join(" · ")),
      agentControls(agent),
    );
  return live("agent.changed", async () => {
    const found = (await get("/agents")).agents.toReversed();
    return rowsOr(
      found.map(entry),
      "No agents yet. Ask Cognix to hand a coding task to one.",
      "How do I start a coding agent?",
    );
  });
}

export function memory() {
  const field = h("input.field.grow", {
    placeholder: "Something for Cognix to remember",
    "aria-label": "New fact",
  });
  const add = button(
    "Add",
    async () => {
      await post("/memory", { text: field.value });
      field.value = "";
    },
    { look: "primary" },
  );
  const facts = live("memory.changed", async () =>
    rowsOr(
      (await get("/memory")).memory.map(fact),
      "Nothing is remembered yet. Every brain is told what you add here.",
      "How does memory work?",
    ),
  );
  return section(
    null,
    h(
      ".actions",
      onEnter(field, () => add.click()),
      add,
    ),
    facts,
  );
}

function fact({ id, text, created_at }) {
  const node = h("div");
  const show = () =>
    fill(
      node,
      row(
        text,
        moment(created_at),
        iconButton("Edit", "edit", edit),
        deleteButton("Forget", () => remove(route`/memory/${id}`)),
      ),
    );
  function edit() {
    const field = h("textarea.field", { rows: 2, "aria-label": "Fact", value: text });
    const save = button("Save", () => patch(route`/memory/${id}`, { text: field.value }), {
      look: "primary",
    });
    fill(
      node,
      h(
        ".stack.padded",
        onEnter(field, () => save.click()),
        h(".actions", save, button("Cancel", show)),
      ),
    );
    field.focus();
  }
  return show();
}

export function artifacts() {
  const entry = ({ id, name, url, created_at }) =>
    row(
      outsideLink(url, name),
      moment(created_at),
      deleteButton("Delete", () => remove(route`/artifacts/${id}`)),
    );
  return live("artifact.changed", async () =>
    rowsOr(
      (await get("/artifacts")).artifacts.map(entry),
      "Nothing is published yet. Ask Cognix to publish a note or a report.",
      "What is an artifact?",
    ),
  );
}

export function gaps() {
  const entry = ({ id, question, count: times, asked_at }) =>
    row(
      question,
      `Asked ${count(times, "time")}, last ${moment(asked_at)}`,
      button("Ask again", () => ask(question)),
      deleteButton("Dismiss", () => remove(route`/gaps/${id}`)),
    );
  return live("gap.changed", async () =>
    rowsOr(
      (await get("/gaps")).gaps.map(entry),
      "No gaps. Questions that the docs cannot answer will be listed here.",
      "What is a doc gap?",
    ),
  );
}

export function status() {
  return live("settings.changed", async () => {
    const { version, url, host, health } = await get("/status");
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
      section(
        "Service",
        rows(
          row("Version", null, version),
          row("Address", null, url),
          row("Host", null, host.title),
        ),
      ),
      section("Parts", rows(Object.entries(health.actors).map(part))),
    ];
  });
}
