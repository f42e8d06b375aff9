// The command palette: commands and screens, then what the docs and the thread have on the words.

import { get, patch, route } from "../core/api.js";
import { on } from "../core/bus.js";
import { attempt, onEnter } from "../core/controls.js";
import { fill, h, keyed } from "../core/dom.js";
import { moment } from "../core/format.js";
import { icon } from "../core/icons.js";
import { ask, go } from "../core/navigation.js";
import { stopTurn } from "../core/outbox.js";
import { state } from "../core/state.js";
import { SCREENS } from "../screens/screens.js";
import { withToasts } from "../thread/chores.js";
import { showMessage, showSource } from "../thread/side.js";

const SEARCH_MS = 150;

export function palette() {
  const field = h("input", {
    role: "combobox",
    placeholder: "Search, or run a command",
    "aria-label": "Search, or run a command",
    "aria-controls": "palette-list",
    "aria-expanded": "true",
  });
  const list = h(".palette-list", { id: "palette-list", role: "listbox", "aria-label": "Results" });
  const node = h(
    "dialog.palette",
    { "aria-label": "Command palette" },
    h(".palette-field", icon("search"), field),
    list,
  );
  let [items, active, timer] = [[], 0, null];

  function show(next) {
    items = next;
    const option = ({ symbol, title, hint }, index) =>
      h(
        ".option",
        {
          id: `option-${index}`,
          role: "option",
          onclick: () => run(index),
          onpointermove: () => select(index),
        },
        icon(symbol),
        h("span.grow", title),
        hint && h("span.time", hint),
      );
    fill(
      list,
      items.map((item, index) => keyed([item, index], option(item, index))),
    );
    select(active);
  }

  function select(index) {
    active = (index + items.length) % items.length;
    [...list.children].forEach((option, at) => (option.ariaSelected = String(at === active)));
    field.setAttribute("aria-activedescendant", `option-${active}`);
    list.children[active].scrollIntoView({ block: "nearest" });
  }

  function run(index) {
    node.close();
    attempt(items[index].run);
  }

  function filter() {
    const query = field.value.trim();
    const words = query.toLowerCase().split(/\s+/);
    const near = commands().filter(({ title }) =>
      words.every((word) => title.toLowerCase().includes(word)),
    );
    if (query) near.push({ symbol: "send", title: `Ask Cognix: ${query}`, run: () => ask(query) });
    active = 0;
    show(near);
    clearTimeout(timer);
    if (!query) return;
    timer = setTimeout(async () => {
      const found = await search(query);
      if (field.value.trim() === query) show([...near, ...found]);
    }, SEARCH_MS);
  }

  field.addEventListener("input", filter);
  field.addEventListener("keydown", (event) => {
    const move = { ArrowDown: 1, ArrowUp: -1 }[event.key];
    if (!move) return;
    event.preventDefault();
    select(active + move);
  });
  onEnter(field, () => run(active));
  node.addEventListener("click", ({ target }) => target === node && node.close());
  on("palette", () => {
    if (node.open) return node.close();
    field.value = "";
    node.showModal();
    filter();
  });
  return node;
}

function commands() {
  const { paused } = state.settings;
  const { turn } = state.turn;
  const screen = ([name, { title, symbol }]) => ({
    symbol,
    title,
    hint: "Go to",
    run: () => go(name),
  });
  return [
    turn && { symbol: "stop", title: "Stop this turn", run: () => stopTurn(turn) },
    screen(["thread", { title: "Thread", symbol: "steps" }]),
    ...Object.entries(SCREENS).map(screen),
    {
      symbol: paused ? "play" : "pause",
      title: paused ? "Resume notices" : "Pause notices",
      run: () => patch("/settings", { paused: !paused }),
    },
    { symbol: "memory", title: "Summarize the conversation", run: () => withToasts("summarize") },
    { symbol: "file", title: "Hand off to a fresh session", run: () => withToasts("hand_off") },
  ].filter(Boolean);
}

async function search(query) {
  const results = (path) =>
    get(path + route`?q=${query}&limit=4`).then(
      (found) => found.results,
      () => [],
    );
  const [passages, messages] = await Promise.all([results("/docs"), results("/search")]);
  const sections = new Map(passages.map((it) => [`${it.path}#${it.heading}`, it]));
  return [
    ...[...sections.values()].map((it) => ({
      symbol: "book",
      title: it.heading,
      hint: it.path,
      run: () => showSource(it),
    })),
    ...messages.map((it) => ({
      symbol: "clock",
      title: it.text,
      hint: moment(it.created_at),
      run: () => showMessage(it),
    })),
  ];
}
