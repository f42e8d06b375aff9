// Keeps `state` equal to the service's: one snapshot, then every event after its cursor.

import { get, getPage, route } from "./api.js";
import { emit, on } from "./bus.js";
import { poll, stream } from "./feed.js";
import { hasLine, shareLines } from "./lines.js";
import { place } from "./place.js";
import { isGrowing, messageOf, moveStep, state } from "./state.js";

const PAGE = 40;
const LONGEST_RETRY_MS = 5000;
const POLL_MS = { inSight: 1000, hidden: 10_000 };

/** How many code points of each growing field are here, since offsets count those. */
const lengths = new WeakMap();

const APPLY = {
  "message.added": (message) => !state.messages.has(message.id) && keep(message),
  "message.changed": renew,
  "message.finished": renew,
  "message.text": addText,
  "message.step": addStep,
  "turn.changed": (turn) => (state.turn = turn),
  "queue.added": (entry) => state.queue.push(entry),
  "queue.removed": ({ id }) => (state.queue = state.queue.filter((entry) => entry.id !== id)),
  "queue.held": ({ held_until }) => (state.heldUntil = held_until),
  "action.changed": (action) => state.actions.set(action.id, action),
  "action.step": (event) => {
    if (state.actions.has(event.id)) moveStep(state.actions.get(event.id), event);
  },
  "agent.changed": (agent) => state.agents.set(agent.id, agent),
  "settings.changed": (settings) => (state.settings = settings),
};

const refreshStatus = refresher("status", "/status", (status) => {
  state.skew = Date.parse(status.now) - Date.now();
});
const refreshContext = refresher("context", "/context");

export async function follow() {
  on("settings.changed session.changed spend.changed online", refreshStatus);
  on("context.changed turn.changed settings.changed memory.changed", refreshContext);
  shareLines();
  let cursor = null;
  for (let failures = 0; ;) {
    try {
      cursor ??= await load();
      for await (const events of listen(cursor)) {
        failures = 0;
        setConnection("online");
        for (const { id, name, data } of events) {
          if (APPLY[name]?.(data) !== false) emit(name, data);
          cursor = id ?? cursor;
        }
        if (events.some((event) => event.name === "reset")) cursor = null;
        if (cursor === null || !hasLine()) break;
      }
      await nap(hasLine() ? 50 : POLL_MS[document.hidden ? "hidden" : "inSight"]);
    } catch (error) {
      if (state.connection === "signed-out") return;
      if (failures > 0) setConnection("offline");
      if (error.status === 413) cursor = null; // more than the daemon's bridge can carry
      await nap(Math.min(200 * 2 ** failures++, LONGEST_RETRY_MS));
    }
  }
}

/** Read the page of messages before the oldest one here, and give it. */
export async function loadEarlier() {
  const known = state.messages;
  const [oldest] = known.keys();
  const { messages, limit } = await getPage(route`/thread?before=${oldest}`, PAGE);
  const actions = await actionsOf(messages);
  if (state.messages !== known) return [];
  for (const action of actions) state.actions.set(action.id, action);
  const earlier = messages.map((message) => state.runs.get(message.id) ?? message);
  for (const run of earlier.filter(isRun)) state.runs.set(run.id, run);
  state.messages = new Map([...byId(earlier), ...known]);
  state.hasEarlier = messages.length === limit;
  return earlier;
}

function listen(cursor) {
  if (!hasLine()) return poll(cursor, 0);
  return place === "daemon" ? poll(cursor, state.connection === "online" ? 20 : 0) : stream(cursor);
}

async function load() {
  const thread = await getPage("/thread", PAGE);
  const [settings, open, receipts, { agents }] = await Promise.all([
    get("/settings"),
    Promise.all(["pending", "running"].map(actionsIn)),
    actionsOf(thread.messages),
    get("/agents").catch(() => ({ agents: [] })),
    refreshStatus(),
    refreshContext(),
  ]);
  const runs = await runsOf(agents, thread.messages, open.flat());
  const { turn, started_at, activity } = thread;
  Object.assign(state, {
    loaded: true,
    turn: { state: thread.state, turn, started_at, activity },
    queue: thread.queue,
    heldUntil: thread.held_until,
    messages: byId(thread.messages),
    hasEarlier: thread.messages.length === thread.limit,
    actions: byId([...receipts, ...open.flat()]),
    agents: byId(agents),
    runs: byId(runs),
    settings,
  });
  emit("loaded");
  return thread.cursor;
}

/** One plan may be more than the daemon's bridge can carry, and the thread must still open. */
async function actionsIn(standing) {
  try {
    return (await getPage(`/actions?state=${standing}`, 100)).actions;
  } catch (error) {
    if (error.status !== 413) throw error;
    emit("card-too-large");
    return [];
  }
}

/** A receipt whose action cannot be read still has its own text to show. */
async function actionsOf(messages) {
  const ids = new Set(messages.map((message) => message.action).filter(Boolean));
  const found = await Promise.allSettled([...ids].map((id) => get(route`/actions/${id}`)));
  return found.map((result) => result.value).filter(Boolean);
}

const byId = (records) => new Map(records.map((record) => [record.id, record]));

const isRun = (message) => message.kind === "agent";

/** A run may have begun long before the messages and cards that belong to it. */
async function runsOf(agents, messages, cards) {
  const named = new Set([...messages, ...cards].map(({ agent }) => agent));
  const missing = agents
    .filter(({ id, state: now }) => named.has(id) || now === "working" || now === "waiting")
    .filter(({ message }) => message && !messages.some(({ id }) => id === message));
  const found = await Promise.allSettled(missing.map((it) => get(route`/messages/${it.message}`)));
  return [...found.map((result) => result.value).filter(Boolean), ...messages.filter(isRun)];
}

function keep(message) {
  if (isRun(message)) state.runs.set(message.id, message);
  return state.messages.set(message.id, message);
}

function renew(message) {
  if (state.messages.has(message.id)) return keep(message);
  return state.runs.has(message.id) && state.runs.set(message.id, message);
}

function addText({ message: id, field, offset, text }) {
  const message = messageOf(id);
  if (!message || !isGrowing(message)) return false;
  if (!lengths.has(message)) lengths.set(message, {});
  const length = lengths.get(message);
  length[field] ??= [...message[field]].length;
  const fresh = offset > length[field] ? [] : [...text].slice(length[field] - offset);
  message[field] += fresh.join("");
  length[field] += fresh.length;
  return fresh.length > 0;
}

function addStep({ message: id, step }) {
  const message = messageOf(id);
  if (!message) return false;
  message.steps = [...byId([...message.steps, step]).values()];
  return true;
}

/** Reads a route into `state[key]`. A late answer never replaces a newer one. */
function refresher(key, path, after) {
  let latest = 0;
  return async () => {
    const mine = ++latest;
    const value = await get(path).catch(() => null);
    if (!value || mine !== latest) return;
    state[key] = value;
    after?.(value);
    emit(key);
  };
}

function setConnection(connection) {
  if (connection === state.connection) return;
  const wasOffline = state.connection === "offline";
  state.connection = connection;
  emit(wasOffline ? "online" : "connection");
}

/** Wait, but not once the owner is back or asks to try again. */
function nap(milliseconds) {
  return new Promise((resolve) => {
    const wake = () => {
      clearTimeout(timer);
      stop();
      resolve();
    };
    const timer = setTimeout(wake, milliseconds);
    const stop = on("wake", wake);
  });
}

addEventListener("online", () => emit("wake"));
document.addEventListener("visibilitychange", () => emit("wake"));
