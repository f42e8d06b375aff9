// Buttons and the ways in which the page speaks up.

import { whilePublished } from "./artifacts.js";
import { fill, h } from "./dom.js";
import { icon } from "./icons.js";
import { ask, askAboutError, currentScreen, showMe } from "./navigation.js";
import { copy, openOutside, place } from "./place.js";
import { isRepeat } from "./presses.js";
import { worded } from "./words.js";

const TOAST_MS = 8000;
const ANNOUNCEMENT_MS = 20_000;

export const toasts = h(".toasts", { role: "status" });
export const announcer = h(".unseen", { "aria-live": "polite", id: "announcer" });
let passing = null;

/** Say something to a screen reader. It notices only what is added after it has seen the page. */
export function announce(text) {
  const line = h("p", text);
  setTimeout(() => announcer.append(line), 400);
  setTimeout(() => line.remove(), ANNOUNCEMENT_MS);
}

/** Says something for a few seconds, or until the next toast. */
export function toast(text, ...actions) {
  const node = toastNode(text, actions);
  const expire = () =>
    node.matches(":hover, :focus-within") ? setTimeout(expire, TOAST_MS) : node.remove();
  passing?.remove();
  toasts.append((passing = node));
  setTimeout(expire, TOAST_MS);
  return node;
}

/** A toast with the way back from a loss. It stays until it is taken or dismissed. */
export function offer(text, label, action) {
  const take = async () => {
    await action();
    node.remove();
  };
  const node = toastNode(text, button(label, take));
  toasts.append(node);
}

function toastNode(text, actions) {
  const dismiss = iconButton("Dismiss", "close", () => node.remove());
  const node = h(".toast", h("span", text), actions, dismiss);
  return node;
}

export function complain(error) {
  if (error.code === "unseen") toast(error.message, button("Open", openOwnWindow));
  else toast(worded(error.message), error.status > 0 && askAboutErrorButton(error.message));
}

/** Run what the owner asked for, and tell them if it fails. */
export async function attempt(action) {
  try {
    await action();
  } catch (error) {
    complain(error);
  }
}

export const openOwnWindow = () => openOwnWindowAt(currentScreen());

export function openOwnWindowAt(address) {
  window.open(`/web/#/${address}`, "cognix", "width=480,height=760")?.focus();
}

/** A button that is busy while its action runs. `look` is a list of classes. */
export function button(label, action, { look = "", symbol, ...attributes } = {}) {
  const node = h(
    "button",
    { type: "button", class: `button ${look}`, ...attributes },
    symbol && icon(symbol),
    label,
  );
  node.addEventListener("click", async () => {
    node.ariaBusy = "true";
    await attempt(() => action(node));
    node.ariaBusy = null;
  });
  return node;
}

export function iconButton(label, symbol, action, look = "ghost") {
  return button(null, action, {
    look: `square ${look}`,
    symbol,
    "aria-label": label,
    title: label,
  });
}

export function copyButton(label, text) {
  return iconButton(label, "copy", async (node) => {
    await copy(text());
    announce("Copied");
    fill(node, icon("check"));
    setTimeout(() => fill(node, icon("copy")), 1500);
  });
}

export function outsideLink(href, ...children) {
  const onclick = (event) => {
    if (place !== "daemon") return;
    event.preventDefault();
    attempt(() => openOutside(href));
  };
  return h(
    "a",
    { href, title: href, target: "_blank", rel: "noopener noreferrer", onclick },
    children,
  );
}

/** In a drawer it leads the app around it there, as the button does. */
export function showMeLink(link, words) {
  const node = outsideLink(link.url, words);
  node.addEventListener("click", (event) => {
    if (place !== "drawer") return;
    event.preventDefault();
    attempt(() => showMe(link));
  });
  return node;
}

export function showMeButton(link) {
  const label = h("span", "Show me", h("span.quiet", ` · ${link.title}`));
  const node = button(label, () => showMe(link), { symbol: "out" });
  return whilePublished(link, node);
}

export function askButton(question) {
  return button("Ask about this", () => ask(question), { symbol: "question" });
}

export function askAboutErrorButton(error) {
  return button("Ask about this", () => askAboutError(error), { symbol: "question" });
}

/** A panel under or over the button that opens it. `draw` gives its content each time. */
export function popover(opener, label, draw) {
  const node = h(".popover", { popover: "auto", role: "dialog", "aria-label": label });
  opener.popoverTargetElement = node;
  node.addEventListener("beforetoggle", ({ newState }) => {
    if (newState !== "open") return;
    const box = opener.getBoundingClientRect();
    const below = box.top < innerHeight / 2;
    node.style.setProperty("--left", `${box.left}px`);
    node.style.top = below ? `${box.bottom + 6}px` : "auto";
    node.style.bottom = below ? "auto" : `${innerHeight - box.top + 6}px`;
    fill(node, draw());
  });
  return node;
}

/** Call `action` on Enter in a field. A sandboxed frame may not submit forms, so there are none. */
export function onEnter(field, action) {
  field.addEventListener("keydown", (event) => {
    if (event.key !== "Enter" || event.shiftKey || event.isComposing) return;
    event.preventDefault();
    if (!isRepeat(event)) action();
  });
  return field;
}
