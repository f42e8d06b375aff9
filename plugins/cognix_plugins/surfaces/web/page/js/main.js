// Starts the page.

import { emit, once } from "./core/bus.js";
import { announcer, toasts } from "./core/controls.js";
import { fill } from "./core/dom.js";
import { findClosedTabs } from "./core/drafts.js";
import { followAddress } from "./core/navigation.js";
import { place } from "./core/place.js";
import { guardPresses } from "./core/presses.js";
import { state } from "./core/state.js";
import { inBrowser } from "./core/storage.js";
import { follow } from "./core/sync.js";
import { applyTheme } from "./core/theme.js";
import { startWorker } from "./screens/push.js";
import { talkToApp } from "./shell/embedding.js";
import { shell } from "./shell/shell.js";
import { hasLink, helpDrawer, isSignedIn, signInScreen, useLink } from "./shell/sign-in.js";
import { keepLastSeen } from "./thread/last-seen.js";

async function start() {
  document.documentElement.dataset.place = place;
  applyTheme();
  guardPresses();
  keepLastSeen();
  addEventListener("hashchange", () => hasLink() && location.reload());
  const problem = await useLink();
  await findClosedTabs();
  if (isSignedIn()) showApp();
  else showSignIn(problem);
  if (place === "drawer") talkToApp();
}

function showApp() {
  fill(document.body, shell(), toasts, announcer);
  followAddress();
  setInterval(() => emit("tick"), 1000);
  if (place === "page") {
    once("loaded", helpDrawer);
    // Without the worker there is no push and no offline start, and all else works.
    once("loaded", () => startWorker().catch(console.warn));
  }
  if (place !== "daemon") {
    once("unauthorized", () => {
      inBrowser.set("session", null);
      showSignIn("This browser was signed out.");
    });
  }
  follow();
}

function showSignIn(reason) {
  state.connection = "signed-out";
  emit("connection");
  fill(document.body, signInScreen(reason));
}

start();
