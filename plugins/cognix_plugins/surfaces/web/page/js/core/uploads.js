// Files on their way to the service. An attachment is a stored file, or `{ key, name, size }` for one
// that was picked here. The browser keeps its bytes until it is stored, so it can wait offline.

import { ApiError, get, remove, route, upload } from "./api.js";
import { emit } from "./bus.js";
import { inBrowser, newId } from "./storage.js";

const MAX_BYTES = 20 * 2 ** 20;

const inMemory = new Map();
/** By key, the latest try: { done, line, share, error }. */
const tries = new Map();

const recordOf = (key) => `upload.${key}`;
const addressOf = (key) => `/web/unsent/${key}`;
const refusal = (words) => new ApiError(400, "invalid", words);

/** Where the browser has no such cache, the bytes last as long as the page. */
async function inCache(action) {
  try {
    return await action(await caches.open("cognix-unsent"));
  } catch {
    return null;
  }
}

/** Copies the bytes at once, since a log may have grown by the time that it is sent. */
export function attachmentOf(file) {
  const { name, size, type } = file;
  if (size > MAX_BYTES) throw refusal(`${name} is over the limit of 20 MiB for a file.`);
  if (!size) throw refusal(`${name} is empty, or is a folder.`);
  const key = newId();
  const copy = async (content) => {
    const bytes = new Blob([content], { type });
    await inCache((cache) => cache.put(addressOf(key), new Response(bytes)));
    return bytes;
  };
  const unreadable = () => null;
  inMemory.set(key, file.arrayBuffer().then(copy, unreadable));
  return { key, name, size };
}

const storedOf = (file) => (file.id ? file : inBrowser.get(recordOf(file.key)));

/** The `stored` file, or else the `share` that has gone or the `error` that stopped it. */
export function standingOf(attachment) {
  const { share, error } = tries.get(attachment.key) ?? {};
  return { stored: storedOf(attachment), share, error };
}

/** Gives the stored file. It is uploaded once, however often and from however many tabs. */
export async function store(attachment) {
  const { key } = attachment;
  if (storedOf(attachment)) return storedOf(attachment);
  if (!tries.has(key) || tries.get(key).error) {
    const current = { line: new AbortController(), share: 0 };
    const run = () => storedOf(attachment) ?? send(attachment, current);
    tries.set(key, current);
    current.done = (navigator.locks?.request(key, run) ?? run())
      .catch((error) => Promise.reject((current.error = error)))
      .finally(() => emit("upload"));
  }
  return tries.get(key).done;
}

/** As `store`, and makes sure that the file has not been deleted since. */
export async function storeForSending(attachment) {
  const { id, name } = await store(attachment);
  return get(route`/files/${id}`).catch((error) => {
    throw error.status === 404 ? refusal(`${name} has been deleted.`) : error;
  });
}

async function send({ key, name }, current) {
  const kept = async (cache) => (await cache.match(addressOf(key))).blob();
  const bytes = await (inMemory.get(key) ?? inCache(kept));
  if (!bytes) throw refusal(`${name} cannot be read. If it is a file, attach it again.`);
  const file = await upload(name, bytes, current.line.signal, (share) => {
    current.share = share;
    emit("upload");
  });
  inBrowser.set(recordOf(key), file);
  dropBytes(key);
  return file;
}

async function dropBytes(key) {
  await inMemory.get(key);
  inMemory.delete(key);
  await inCache((cache) => cache.delete(addressOf(key)));
}

/** For an attachment that a message now has. */
export function forget({ key }) {
  if (!key) return;
  tries.delete(key);
  inBrowser.set(recordOf(key), null);
  dropBytes(key);
}

/** For one that will not be sent. A file of an earlier message stays. */
export async function discard(attachment) {
  const stored = attachment.key && storedOf(attachment);
  tries.get(attachment.key)?.line.abort();
  forget(attachment);
  if (stored) await remove(route`/files/${stored.id}`);
}
