// The service worker: shows pushes, and keeps the page's own files so that it opens offline.

const FILES = ["/web/", "/web/app.js", "/web/app.css", "/web/icon.svg"];
const store = () => caches.open("cognix");

self.addEventListener("install", (event) => {
  self.skipWaiting();
  event.waitUntil(store().then((cache) => cache.addAll(FILES)));
});

self.addEventListener("fetch", (event) => {
  const path = new URL(event.request.url).pathname;
  if (FILES.includes(path)) event.respondWith(freshOrKept(path));
});

self.addEventListener("push", (event) => event.waitUntil(notify(event.data.json())));

self.addEventListener("notificationclick", (event) => {
  event.notification.close();
  event.waitUntil(showThread());
});

async function freshOrKept(path) {
  const cache = await store();
  const response = await fetch(path).catch(() => Response.error());
  if (!response.ok) return (await cache.match(path)) ?? response;
  await cache.put(path, response.clone());
  return response;
}

async function pages() {
  const all = await self.clients.matchAll({ type: "window", includeUncontrolled: true });
  return all.filter((page) => new URL(page.url).pathname === "/web/");
}

// Browsers end a subscription whose pushes show nothing, so this always shows something.
async function notify({ title, body, tag }) {
  const silent = (await pages()).some((page) => page.focused);
  await self.registration.showNotification(title, { body, tag, silent, icon: "/web/icon.png" });
}

async function showThread() {
  const page = (await pages()).find((each) => each.frameType !== "nested");
  if (!page) return self.clients.openWindow("/web/");
  page.postMessage("thread");
  return page.focus();
}
