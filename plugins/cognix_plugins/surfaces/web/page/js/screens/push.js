// The service worker, and this device's subscription to Web Push.

import { get, post } from "../core/api.js";
import { on } from "../core/bus.js";
import { attempt } from "../core/controls.js";
import { go } from "../core/navigation.js";
import { inBrowser } from "../core/storage.js";
import { labelled, row, toggle } from "./parts.js";

const WORKER = "/web/worker.js";

let registered = null;

async function registerWorker() {
  const policy = window.trustedTypes?.createPolicy("worker", { createScriptURL: () => WORKER });
  return navigator.serviceWorker?.register(policy?.createScriptURL("") ?? WORKER);
}

const registration = () => (registered ??= registerWorker());

export async function startWorker() {
  if (!(await registration())) return;
  const worker = await navigator.serviceWorker.ready;
  navigator.serviceWorker.onmessage = () => go("thread");
  on("action.changed", async ({ id, state }) => {
    if (state === "pending" || !worker.getNotifications) return;
    for (const shown of await worker.getNotifications({ tag: id })) shown.close();
  });
  // A browser may renew its subscription, and a new sign-in has a new token.
  const subscription = await worker.pushManager?.getSubscription();
  if (subscription) await register(subscription);
}

export async function notificationsRow() {
  const title = "Notifications";
  let manager;
  try {
    manager = (await registration())?.pushManager;
  } catch (error) {
    return row(title, `This browser would not set them up: ${error.message}`);
  }
  if (!manager)
    return row(
      title,
      "This browser has no push here. On an iPhone, add Cognix to the Home Screen first.",
    );
  const change = async () => {
    try {
      await (control.checked ? subscribe(manager) : unsubscribe(manager));
    } catch (error) {
      control.checked = !control.checked;
      throw error;
    }
  };
  const control = toggle(Boolean(await manager.getSubscription()), () => attempt(change));
  return labelled(title, "Notices and cards, even when this page is closed.", control);
}

async function subscribe(manager) {
  if ((await Notification.requestPermission()) !== "granted") {
    throw new Error(
      "Notifications are blocked. Allow them in the browser's settings for this site.",
    );
  }
  const { key } = await get("/web/push");
  await register(await manager.subscribe({ userVisibleOnly: true, applicationServerKey: key }));
}

async function unsubscribe(manager) {
  const subscription = await manager.getSubscription();
  if (!subscription) return;
  await post("/web/push/unsubscribe", { url: subscription.endpoint });
  await subscription.unsubscribe();
}

function register(subscription) {
  const { endpoint, keys } = subscription.toJSON();
  return post("/web/push/subscribe", { token: inBrowser.get("session").id, endpoint, ...keys });
}
