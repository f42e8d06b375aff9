// The service's events after a cursor, as batches of { id, name, data }. An empty batch says that
// the line is alive. Each reader ends or throws when it is not.

import { get, open, route } from "./api.js";
import { on } from "./bus.js";
import { hasLine } from "./lines.js";

/** The service pings every 15 seconds, so this much silence is a dead connection. */
const SILENCE_MS = 40_000;

export async function* stream(cursor) {
  const line = new AbortController();
  let watchdog;
  const expectMore = () => {
    clearTimeout(watchdog);
    watchdog = setTimeout(() => line.abort(), SILENCE_MS);
  };
  const stop = on("wake lines", () => hasLine() || line.abort());
  try {
    expectMore();
    const response = await open("GET", route`/events?after=${cursor}`, null, {
      signal: line.signal,
    });
    if (!response.ok) return yield* poll(cursor, 0); // which reports the refusal
    const reader = response.body.pipeThrough(new TextDecoderStream()).getReader();
    let rest = "";
    for (let chunk; !(chunk = await reader.read()).done;) {
      expectMore();
      const frames = (rest + chunk.value).split("\n\n");
      rest = frames.pop();
      yield frames.map(parse).filter((event) => event.data);
    }
  } catch (error) {
    if (hasLine()) throw error;
  } finally {
    stop();
    clearTimeout(watchdog);
    line.abort();
  }
}

export async function* poll(cursor, seconds) {
  yield (await get(route`/changes?after=${cursor}&wait=${seconds}`)).events;
}

function parse(frame) {
  const fields = {};
  for (const line of frame.split("\n")) {
    const colon = line.indexOf(": ");
    fields[line.slice(0, colon)] = line.slice(colon + 2);
  }
  return { id: fields.id, name: fields.event, data: fields.data && JSON.parse(fields.data) };
}
