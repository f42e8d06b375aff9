// Requests to the service: over HTTP with this browser's token, or through the daemon's bridge.

import { emit } from "./bus.js";
import { door, place } from "./place.js";
import { inPlainSight } from "./sight.js";
import { inBrowser } from "./storage.js";

const PREFIX = "/api/copilot";
/** What the drawer may do unseen. None of it consents to anything, or loosens a limit. */
const HARMLESS =
  /^\/(messages|stop|presence|warm|queue\/|voice\/|web\/markdown|watches\/preview|tokens\/exchange|actions\/[^/]+\/(deny|stop))/;
const UNSEEN =
  "This browser cannot vouch that nothing covers the drawer. Open Cognix in its own window to do that.";
export const NO_FILES = "PiCode's relay cannot carry files. Run “cognix open” for a page that can.";
const STALL_MS = 60_000;

export class ApiError extends Error {
  /** `status` is 0 if no answer came. */
  constructor(status, code, message) {
    super(message);
    this.status = status;
    this.code = code;
  }
}

/** A route whose values are escaped, as in route`/memory/${id}`. */
export function route(parts, ...values) {
  return String.raw({ raw: parts }, ...values.map(encodeURIComponent));
}

export const get = (path) => request("GET", path);
export const post = (path, body = {}) => request("POST", path, body);
export const patch = (path, body) => request("PATCH", path, body);
export const remove = (path) => request("DELETE", path);

export async function request(method, path, body, options) {
  if (method !== "GET" && !HARMLESS.test(path) && !inPlainSight()) {
    throw new ApiError(403, "unseen", UNSEEN);
  }
  const send = place === "daemon" ? overBridge : overHttp;
  return answerOf(() => send(method, path, body, options), options);
}

/** Store a file. Only this older interface tells how much of a request has gone. */
export function upload(name, bytes, signal, onProgress) {
  const send = (resolve, reject) => {
    signal.throwIfAborted();
    const line = new XMLHttpRequest();
    let watchdog;
    const expectMore = () => {
      clearTimeout(watchdog);
      watchdog = setTimeout(() => line.abort(), STALL_MS);
    };
    line.open("POST", PREFIX + route`/files?name=${name}`);
    for (const header of Object.entries(headers())) line.setRequestHeader(...header);
    line.upload.onprogress = ({ loaded, total }) => {
      expectMore();
      onProgress(loaded / total);
    };
    line.onload = () => resolve({ status: line.status, body: line.responseText });
    line.onerror = line.onabort = reject;
    signal.onabort = () => line.abort();
    expectMore();
    line.send(bytes);
  };
  return answerOf(() => new Promise(send));
}

/** A stored file's bytes, as a blob of this type. */
export async function download(id, type) {
  if (place === "daemon") throw new ApiError(0, "no_files", NO_FILES);
  return answerOf(async () => {
    const response = await open("GET", route`/files/${id}/content`);
    if (!response.ok) return { status: response.status, body: await response.text() };
    return { status: response.status, blob: new Blob([await response.blob()], { type }) };
  });
}

async function answerOf(send, options) {
  const token = ownToken();
  let status, data;
  try {
    const answer = await send();
    [status, data] = [answer.status, answer.blob ?? JSON.parse(answer.body)];
  } catch {
    throw new ApiError(0, "offline", "Cognix cannot be reached.");
  }
  if (status < 300) return data;
  // Another tab may have signed in again since the request left.
  if (status === 401 && !options?.token && token === ownToken()) emit("unauthorized");
  const { code, message = String(data.error), choices } = data.error ?? {};
  throw Object.assign(new ApiError(status, code, message), { choices });
}

/** A list that may be too large for the bridge, which is then asked for in a smaller page. */
export async function getPage(path, limit) {
  try {
    return { ...(await get(withQuery(path, `limit=${limit}`))), limit };
  } catch (error) {
    if (error.status !== 413 || limit === 1) throw error;
    return getPage(path, Math.ceil(limit / 4));
  }
}

export function open(method, path, body, { signal, token } = {}) {
  return fetch(PREFIX + path, {
    method,
    signal,
    body: body && JSON.stringify(body),
    headers: { ...headers(token), "Content-Type": "application/json" },
  });
}

const headers = (token) => ({
  Authorization: `Bearer ${token ?? ownToken()}`,
  "X-Cognix-Surface": "web",
});

const withQuery = (path, part) => `${path}${path.includes("?") ? "&" : "?"}${part}`;

const ownToken = () => inBrowser.get("session")?.token;

async function overHttp(...details) {
  const response = await open(...details);
  return { status: response.status, body: await response.text() };
}

/** The daemon is only known to carry GET and POST. */
async function overBridge(method, path, body) {
  if (method === "PATCH" || method === "DELETE")
    return overBridge("POST", withQuery(path, `_method=${method}`), body);
  return (await door("process")).request(PREFIX + path, { method, body });
}
