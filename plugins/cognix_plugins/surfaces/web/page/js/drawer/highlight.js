// "Show me", in the app: go to a screen, and ring the control that the link names.

import { inTab } from "../core/storage.js";

const PATIENCE_MS = 5000;
const RING_MS = 3000;

/** Gives the control, unless it is on a page that has yet to load. */
export async function show({ name, url }) {
  if (new URL(url).origin !== location.origin) return;
  // An app with its own router takes the event, and calls preventDefault().
  const event = new CustomEvent("cognix:navigate", { detail: { name, url }, cancelable: true });
  inTab.set("show", { name, url, until: Date.now() + 3 * PATIENCE_MS });
  if (dispatchEvent(event) && url !== location.href) {
    const samePage = url.includes("#") && url.split("#")[0] === location.href.split("#")[0];
    location.assign(url);
    if (!samePage) return;
  }
  return highlight();
}

function decoded(fragment) {
  try {
    return decodeURIComponent(fragment);
  } catch {
    return fragment;
  }
}

/** Ring the control that was asked for, as soon as the app has drawn it. */
export async function highlight() {
  const wanted = inTab.get("show");
  inTab.set("show", null);
  if (!wanted || wanted.until < Date.now()) return;
  const id = new URL(wanted.url).hash.slice(1);
  const find = () =>
    document.querySelector(`[data-cognix-target="${CSS.escape(wanted.name)}"]`) ??
    document.getElementById(id) ??
    document.getElementById(decoded(id));
  for (let waited = 0; !find() && waited < PATIENCE_MS; waited += 100) {
    await new Promise((resolve) => setTimeout(resolve, 100));
  }
  const control = find();
  if (!control) return;
  const ring = { outline: "3px solid #4a5fe0", outlineOffset: "4px" };
  control.scrollIntoView({ block: "center" });
  control.focus({ preventScroll: true });
  control.animate([ring, ring], RING_MS);
  return control;
}
