// Which screen is shown. On its own the page keeps that in its address; in a frame it must not,
// or Back in the app around it would step through our screens.

import { emit } from "./bus.js";
import { send } from "./outbox.js";
import { isWebAddress, openOutside, place } from "./place.js";
import { state } from "./state.js";

/** A screen's name, and perhaps a query, as in "apps?host=main". */
let current = "thread";

export const currentScreen = () => current.split("?")[0];

export const screenQuery = () => new URLSearchParams(current.slice(currentScreen().length));

export function go(address, { replace = false } = {}) {
  if (address === current) return;
  const url = address === "thread" ? "#" : `#/${address}`;
  if (place === "page") history[replace ? "replaceState" : "pushState"](null, "", url);
  current = address;
  emit("screen");
}

export function followAddress() {
  const read = () => {
    current = /^#\/(\w+(?:\?.*)?)$/.exec(location.hash)?.[1] ?? "thread";
    emit("screen");
  };
  if (place === "page") addEventListener("popstate", read);
  read();
}

/** Follow a "Show me" link: to a card, a screen of ours or of the app around us, or a new tab. */
export async function showMe({ name, url }) {
  if (url.startsWith("cognix:action/")) {
    emit("lead", url.slice("cognix:action/".length));
  } else if (url.startsWith("cognix:")) {
    go(url.slice("cognix:".length));
    emit("point");
  } else if (state.screen && isWebAddress(url) && new URL(url).origin === state.screen.origin) {
    emit("show", { name, url });
  } else {
    await openOutside(url);
  }
}

export function ask(question, context) {
  go("thread");
  send(question, { context });
}

export const askAboutError = (error) =>
  ask("What does this error mean, and what should I do?", { error });
