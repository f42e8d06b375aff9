// Requests to the service: over HTTP with this browser's token, or through the daemon's bridge.

import { emit } from "./bus.js";
import { door, place } from "./place.js";
import { inPlainSight } from "./sight.js";
import { inBrowser } from "./storage.js";

const PREFIX = "/api/copilot";
/** What the drawer may do unseen. None of it consents to anything, or loosens a limit. */
const HARMLESS =
  /^\/(messages|stop|presence|warm|queue\/|voice\/|web\/markdown|tokens\/exchange|actions\/[^/]+\/deny)/;
const UNSEEN =
  "This browser cannot vouch that nothing covers the drawer. Open Cognix in its own window to do that.";

class ApiError extends Error {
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
  const token = ownToken();
  let status, data;
  try {
    const send = place === "daemon" ? overBridge : overHttp;
    const answer = await send(method, path, body, options);
    [status, data] = [answer.status, JSON.parse(answer.body)];
  } catch {
    throw new ApiError(0, "offline", "Cognix cannot be reached.");
  }
  if (status < 300) return data;
  // Another tab may have signed in again since the request left.
  if (status === 401 && !options?.token && token === ownToken()) emit("unauthorized");
  throw new ApiError(status, data.error?.code, data.error?.message ?? String(data.error));
}

/** A list that may be too large for the bridge, which is then asked for in a smaller page. */
export async function getPage(path, limit) {
  try {
    return { ...(await get(`${path}${path.includes("?") ? "&" : "?"}limit=${limit}`)), limit };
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
    headers: {
      Authorization: `Bearer ${token ?? ownToken()}`,
      "Content-Type": "application/json",
      "X-Cognix-Surface": "web",
    },
  });
}

const ownToken = () => inBrowser.get("session")?.token;

async function overHttp(...details) {
  const response = await open(...details);
  return { status: response.status, body: await response.text() };
}

async function overBridge(method, path, body) {
  return (await door("process")).request(PREFIX + path, { method, body });
}
