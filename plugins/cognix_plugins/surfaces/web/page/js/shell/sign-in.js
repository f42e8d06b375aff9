// Signing in. A one-time token, from a link's fragment, buys a token for this browser.

import { post, request } from "../core/api.js";
import { emit } from "../core/bus.js";
import { button, iconButton, onEnter, openOwnWindow } from "../core/controls.js";
import { h, write } from "../core/dom.js";
import { face } from "../core/face.js";
import { place } from "../core/place.js";
import { state } from "../core/state.js";
import { inBrowser } from "../core/storage.js";

const LOGIN = /#login=([\w.~-]+)/;
const FOR_DRAWER = "#drawer";
const NO_STORAGE =
  "This browser lets Cognix store nothing here, so it cannot stay signed in. Allow cookies and site data for it.";
const OTHER_ADDRESS = `The app's drawer uses ${location.origin}, where this browser is not signed in. If Cognix has a public_url, put that address in the app's tag.`;
const BROWSERS = {
  "Edg/": "Edge",
  "Firefox/": "Firefox",
  "Chrome/": "Chrome",
  "Safari/": "Safari",
};
const SYSTEMS = {
  iPhone: "iPhone",
  iPad: "iPad",
  Android: "Android",
  Mac: "macOS",
  Windows: "Windows",
  Linux: "Linux",
};

export const isSignedIn = () => place === "daemon" || Boolean(inBrowser.get("session"));

export const hasLink = () => LOGIN.test(location.hash);

/** Use the link in the address, if there is one. Gives the reason if it does not work. */
export async function useLink() {
  if (!hasLink()) return "";
  const link = location.hash;
  history.replaceState(null, "", location.pathname);
  return exchange(link).then(
    () => "",
    (error) => error.message,
  );
}

/**
 * A drawer under another site has storage of its own, so it opens this page in a window and is
 * handed a one-time token. Only a frame of our own origin can receive that.
 */
export async function helpDrawer() {
  if (place !== "page" || location.hash !== FOR_DRAWER || !isOurs(window.opener)) return;
  const { token } = await post("/tokens", { scope: "login" });
  window.opener.postMessage({ link: `#login=${token}` }, location.origin);
  window.close();
}

export function signInScreen(reason) {
  const drawing = face();
  drawing.show("asleep");
  addEventListener("keydown", ({ key }) => key === "Escape" && emit("close"));
  return h(
    "main.sign-in",
    place === "drawer" && iconButton("Close Cognix", "close", () => emit("close"), "ghost corner"),
    drawing.node,
    h("h1", "Sign in to Cognix"),
    inBrowser.isAllowed() ? waysIn(reason) : noWayIn(),
  );
}

const noWayIn = () => [
  h("p.caution", { role: "alert" }, NO_STORAGE),
  place === "drawer" && button("Open in its own window", openOwnWindow, { look: "primary" }),
];

function waysIn(reason) {
  const problem = h("p.caution", { role: "alert" }, reason);
  const field = h("input.field.grow", {
    placeholder: "Paste a sign-in link",
    "aria-label": "Sign-in link",
    autocomplete: "off",
  });
  const enter = (link) =>
    exchange(link).then(
      () => location.reload(),
      (error) => write(problem, error.message),
    );
  const submit = button("Sign in", () => enter(field.value));

  function askOwnWindow() {
    const helper = window.open(`/web/${FOR_DRAWER}`, "_blank", "width=480,height=560");
    window.onmessage = ({ source, origin, data }) =>
      source === helper && origin === location.origin && enter(data.link);
  }

  addEventListener("storage", () => isSignedIn() && location.reload());
  return [
    location.hash === FOR_DRAWER && h("p", OTHER_ADDRESS),
    place === "drawer" && button("Continue with this browser", askOwnWindow, { look: "primary" }),
    h(
      "p.quiet",
      "Run ",
      h("code", "cognix open"),
      " on the computer where Cognix runs, or paste the link from ",
      h("code", "cognix open --print"),
      ".",
    ),
    h(
      ".actions",
      onEnter(field, () => submit.click()),
      submit,
    ),
    problem,
  ];
}

async function exchange(link) {
  const token = LOGIN.exec(link)?.[1];
  if (!token) throw new Error("That is not a sign-in link.");
  try {
    const device = { name: deviceName(), replaces: inBrowser.get("session")?.token };
    const made = await request("POST", "/tokens/exchange", device, { token });
    inBrowser.set("session", { id: made.id, token: made.token });
  } catch (error) {
    throw error.status === 401
      ? new Error("That link has been used, or is over five minutes old. Get a new one.")
      : error;
  }
}

function deviceName() {
  const named = (names) =>
    Object.entries(names).find(([mark]) => navigator.userAgent.includes(mark))?.[1];
  const device = [named(BROWSERS) ?? "Browser", named(SYSTEMS)].filter(Boolean).join(" on ");
  const app = state.screen ? `, for ${new URL(state.screen.origin).host}` : "";
  return place === "drawer" ? `Drawer in ${device}${app}` : device;
}

function isOurs(other) {
  try {
    return other.location.origin === location.origin;
  } catch {
    return false;
  }
}
