// The script that an app adds. It runs in the app's page, so it holds no token and no text of the
// thread: those stay in a frame of Cognix's own origin.

import { h, write } from "../core/dom.js";
import { face } from "../core/face.js";
import { REPEAT_MS } from "../core/repeats.js";
import { inTab } from "../core/storage.js";
import { highlight, show } from "./highlight.js";
import { onShortcut } from "./shortcut.js";

const COGNIX = new URL(document.currentScript.src).origin;
const ANSWER_MS = 3000;
const LOOK_MS = 500;
const STYLE = `
  [hidden] { display: none !important; }
  button { display: flex; align-items: center; gap: 10px; box-sizing: border-box; width: 100%;
    padding: 8px 10px; border: 0; border-radius: 10px; background: none; color: inherit;
    font: inherit; line-height: 1.25; text-align: left; cursor: pointer; }
  button:hover { background: #8882; }
  button.floating { position: fixed; right: 16px; bottom: 16px; z-index: 2147483646; width: auto;
    padding-right: 16px; border: 1px solid #8884; border-radius: 16px; background: Canvas;
    color: CanvasText; box-shadow: 0 4px 16px #0002; font: 14px/1.25 system-ui, sans-serif; }
  svg { flex: none; width: 28px; height: 28px; }
  strong, small { display: block; }
  b { margin-left: auto; padding: 0 6px; border-radius: 9px; background: #4a5fe0; color: #fff;
    font: 600 11px/18px system-ui, sans-serif; }
  b:empty { display: none; }
  dialog { all: unset; display: block; }
  dialog::backdrop { background: none; }
  aside { position: fixed; inset: 0 0 0 auto; z-index: 2147483647; width: min(420px, 100vw);
    background: Canvas; color: CanvasText; box-shadow: -1px 0 #8884, -12px 0 32px #0002; }
  iframe { display: block; width: 100%; height: 100%; border: 0; }
  aside div { padding: 24px; font: 15px/1.5 system-ui, sans-serif; }
`;

const [drawing, words] = [face(), h("small", "Connecting")];
const badge = h("b", { "aria-hidden": "true" });
const row = h(
  "button",
  { type: "button", title: "Alt+C", "aria-expanded": "false", onclick: pressRow },
  drawing.node,
  h("span", h("strong", "Cognix"), words),
  badge,
);
const frame = h("iframe", {
  title: "Cognix",
  src: `${COGNIX}/web/`,
  allow: "microphone; clipboard-write",
});
const trouble = h(
  "div",
  { hidden: true },
  h(
    "p",
    `Cognix did not load. Check that it runs, and that embed under [web] in its config.toml lists ${location.origin}.`,
  ),
  h("button", { type: "button", onclick: close }, "Close"),
);
const panel = h("aside", { hidden: true, "aria-label": "Cognix" }, trouble, frame);
/** An app's modal dialog covers and disables all but a later one, so the drawer then becomes that. */
const layer = h(
  "dialog",
  { role: "none", oncancel: close, onclick: ({ target }) => target === layer && close() },
  panel,
);
const [rowHost, panelHost] = [row, layer].map(hostOf);
let [isReady, cameFrom, suggestion, toldScreen] = [false, null, null, null];
let rowPressedAt = -Infinity;

const tell = (message) => isReady && frame.contentWindow?.postMessage(message, COGNIX);

function tellScreen() {
  const name =
    document.querySelector("[data-cognix-screen]")?.dataset.cognixScreen ||
    document.title ||
    location.pathname;
  // A query often holds secrets, and the brain would see it.
  const url = location.origin + location.pathname + (/^#\/[^?=]*/.exec(location.hash)?.[0] ?? "");
  if (toldScreen !== name + url && isReady) {
    tell({ type: "screen", name, url });
    toldScreen = name + url;
  }
}

function setOpen(isOpen) {
  rowPressedAt = -Infinity;
  panel.hidden = !isOpen;
  layer.close();
  if (isOpen && layer.isConnected && document.querySelector(":modal")) layer.showModal();
  row.ariaExpanded = String(isOpen);
  inTab.set("open", isOpen);
  tell({ type: "panel", isOpen });
}

function open() {
  if (panel.hidden) cameFrom = document.activeElement.shadowRoot ? row : document.activeElement;
  setOpen(true);
  tellScreen();
  frame.focus();
  tell({ type: "opened" });
}

function close() {
  setOpen(false);
  (cameFrom && cameFrom !== document.body ? cameFrom : row).focus();
}

function toggle() {
  if (panel.hidden) open();
  else close();
}

/** The row is in the app's page, whose presses are not ours to guard. */
function pressRow({ timeStamp }) {
  if (timeStamp - rowPressedAt >= REPEAT_MS) toggle();
  rowPressedAt = timeStamp;
}

/** Put a question in the composer, as soon as there is one. Only the owner can send it. */
function ask(text) {
  open();
  suggestion = text;
  tell({ type: "suggest", text });
}

/** The drawer gets out of the way of a control that it would cover. */
function reveal(control) {
  if (control?.getBoundingClientRect().right > panel.getBoundingClientRect().left) setOpen(false);
}

const HEAR = {
  ready() {
    [isReady, trouble.hidden, frame.hidden, toldScreen] = [true, true, false, null];
    tell({ type: "panel", isOpen: !panel.hidden });
    tellScreen();
    if (suggestion) tell({ type: "suggest", text: suggestion });
  },
  suggested: () => (suggestion = null),
  changed: () => dispatchEvent(new Event("cognix:changed")),
  mood({ pose, text, face: hasFace, due }) {
    drawing.show(pose);
    drawing.node.toggleAttribute("hidden", !hasFace);
    write(words, text);
    write(badge, due ? String(due) : "");
  },
  show(link) {
    if (layer.open || panel.offsetWidth > innerWidth / 2) setOpen(false);
    show(link).then(reveal);
  },
  close,
};

function hostOf(content) {
  const sheet = new CSSStyleSheet();
  sheet.replaceSync(STYLE);
  const root = h("cognix-drawer").attachShadow({ mode: "open" });
  root.adoptedStyleSheets = [sheet];
  root.append(content);
  return root.host;
}

/** An app may redraw the row's holder, or its whole body, at any time. */
function mount() {
  const slot = document.querySelector("[data-cognix-row]");
  row.classList.toggle("floating", !slot);
  if (rowHost.parentNode !== (slot ?? document.body)) (slot ?? document.body).append(rowHost);
  if (!panelHost.isConnected) document.body.append(panelHost);
}

function start() {
  drawing.show("asleep");
  mount();
  setOpen(Boolean(inTab.get("open")));
  highlight().then(reveal);
  setInterval(mount, LOOK_MS);
  setInterval(() => panel.hidden || tellScreen(), LOOK_MS); // an app's router tells nobody
}

frame.addEventListener("load", () =>
  setTimeout(() => {
    if (isReady) return;
    [trouble.hidden, frame.hidden] = [false, true];
    write(words, "Unavailable");
  }, ANSWER_MS),
);
addEventListener("message", ({ source, origin, data }) => {
  if (source === frame.contentWindow && origin === COGNIX) HEAR[data.type]?.(data);
});
onShortcut(toggle);
addEventListener("click", ({ target }) => {
  const question = target.closest?.("[data-cognix-ask]")?.dataset.cognixAsk;
  if (question) ask(question);
});

window.cognix = { open, close, ask };
if (document.readyState === "loading") document.addEventListener("DOMContentLoaded", start);
else start();
