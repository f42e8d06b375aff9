// The frame around the thread and the screens: a sidebar when wide, and tabs on a phone.

import { emit, on, once } from "../core/bus.js";
import { attempt, button, iconButton, openOwnWindow } from "../core/controls.js";
import { fill, h, write } from "../core/dom.js";
import { face } from "../core/face.js";
import { onMood } from "../core/mood.js";
import { currentScreen, go } from "../core/navigation.js";
import { stopTurn } from "../core/outbox.js";
import { place } from "../core/place.js";
import { isRepeat } from "../core/presses.js";
import { isWorking, state } from "../core/state.js";
import { brainSwitch } from "../screens/brains.js";
import { GROUPS, SCREENS } from "../screens/screens.js";
import { composer } from "../thread/composer.js";
import { driftBanner } from "../thread/drift.js";
import { side } from "../thread/side.js";
import { timeline } from "../thread/timeline.js";
import { badge, drawAttention } from "./attention.js";
import { palette } from "./palette.js";

const MODIFIER = /Mac|iP/.test(navigator.platform) ? "⌘" : "Ctrl";

export function shell() {
  const thread = h(".view", threadBar(), driftBanner(), timeline(), composer());
  const other = h(".view", { hidden: true });
  const back = iconButton("Back to the thread", "back", () => go("thread"), "ghost narrow");
  if (place === "drawer") back.append(badge()); // it has neither sidebar nor tabs

  function showScreen() {
    const name = currentScreen();
    const screen = state.loaded && Object.hasOwn(SCREENS, name) && SCREENS[name];
    [thread.hidden, other.hidden] = [Boolean(screen), !screen];
    if (!screen) {
      other.replaceChildren();
      return emit("compose");
    }
    const title = h("h1", { tabindex: -1 }, screen.title);
    const body = h(".scroller", { tabindex: 0 }, h(".column.screen", screen.draw()));
    fill(other, h("header.bar", back, title, h("span.grow"), drawerButtons()), body);
    title.focus();
  }

  on("screen", showScreen);
  once("loaded", showScreen);
  on("point", () => other.querySelector("h1")?.classList.add("pointed"));
  addEventListener("keydown", onKey);
  onMood(() => document.body.classList.toggle("faceless", state.settings.show_face === false));
  drawAttention();
  return h(
    ".app",
    sidebar(),
    h("main", thread, other),
    side,
    place !== "drawer" && tabs(),
    palette(),
  );
}

function onKey(event) {
  if (event.defaultPrevented || event.isComposing) return;
  if (event.key.toLowerCase() === "k" && (event.ctrlKey || event.metaKey)) {
    event.preventDefault();
    if (!event.repeat) emit("palette");
  } else if (event.key === "Escape" && !document.querySelector(":modal, .popover:popover-open")) {
    if (side.open) side.close();
    else if (event.target.matches(".screen .field")) leaveField(event.target);
    else if (currentScreen() !== "thread") go("thread");
    else if (isRepeat(event)) return;
    else if (isWorking()) attempt(stopTurn);
    else emit("close");
  }
}

/** Leaving the screen at once would lose what was typed. */
const leaveField = (field) => field.closest(".view").querySelector("h1").focus();

/** The face, with its state in words beside it. */
function presence(name) {
  const [drawing, words] = [face(), h("span.mood")];
  onMood((pose, text) => {
    drawing.show(pose);
    write(words, text);
  });
  return [drawing.node, h("span.who", name, words)];
}

function threadBar() {
  return h(
    "header.bar",
    presence(h("h1", "Cognix")),
    h("span.grow"),
    brainSwitch(),
    place === "drawer" && iconButton("Profile", "menu", () => go("profile"), "ghost narrow"),
    drawerButtons(),
  );
}

function drawerButtons() {
  return (
    place === "drawer" && [
      iconButton("Open in its own window", "out", openOwnWindow),
      iconButton("Close Cognix", "close", () => emit("close")),
    ]
  );
}

function link(name, label, options) {
  const node = button(label, () => go(name), { ...options, "data-meaning": name });
  on("screen", () => (node.ariaCurrent = currentScreen() === name ? "page" : null));
  return node;
}

function sidebar() {
  const item = (name) =>
    link(name, SCREENS[name].title, { look: "ghost item", symbol: SCREENS[name].symbol });
  const search = [h("span.grow", "Search"), h("kbd", `${MODIFIER} K`)];
  return h(
    "nav.sidebar",
    { "aria-label": "Screens" },
    link("thread", [presence(h("strong", "Cognix")), badge()], { look: "ghost item pinned" }),
    button(search, () => emit("palette"), { look: "ghost item", symbol: "search" }),
    Object.entries(GROUPS).map(([title, names]) => [h("p.caption", title), names.map(item)]),
  );
}

function tabs() {
  const tab = (name) =>
    link(name, SCREENS[name].title, { look: "ghost tab", symbol: SCREENS[name].symbol });
  const [drawing, words] = [face(), h("span")];
  onMood((pose, text) => {
    drawing.show(pose);
    write(words, text === "Ready" ? "Cognix" : text);
  });
  const centre = link("thread", [drawing.node, words, badge()], {
    look: "ghost tab centre",
    symbol: "steps",
  });
  return h(
    "nav.tabs",
    { "aria-label": "Tabs" },
    tab("activity"),
    tab("watches"),
    centre,
    tab("settings"),
    tab("profile"),
  );
}
