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

export function go(address) {
  if (address === current) return;
  if (place === "page") history.pushState(null, "", address === "thread" ? "#" : `#/${address}`);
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

/** Follow a "Show me" link: to a screen of ours, of the app around the drawer, or in a new tab. */
export async function showMe({ name, url }) {
  if (url.startsWith("cognix:")) {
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
