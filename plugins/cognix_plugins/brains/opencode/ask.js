// A plugin for OpenCode as a coding agent. It closes the gaps that no setting closes.

import { createHash } from "node:crypto";
import { appendFileSync, existsSync, readFileSync, realpathSync } from "node:fs";
import { join, relative, resolve } from "node:path";

const LEFT_OUT = "Ignored and secret-like files were left out. Read one to see it.";

// A notification for Cognix, among OpenCode's own.
const tell = (method, params) =>
  process.stdout.write(`${JSON.stringify({ jsonrpc: "2.0", method, params })}\n`);

// What Cognix has left for the plugin about one call.
const noteOn = (callID) =>
  join(process.env.COGNIX_SCRATCH, createHash("sha256").update(callID).digest("hex"));
const read = (note) => JSON.parse(readFileSync(note, "utf8"));

// Keeps the matches in `scope`, less those in the paths that Cognix listed for this call.
function filterSearch(result, scope, callID) {
  const skipped = new Set(read(noteOn(callID)));
  const isShown = (file) => {
    const parts = relative(scope, file).split("/");
    return parts[0] !== ".." && !parts.some((_, at) => skipped.has(parts.slice(0, at + 1).join("/")));
  };
  let shown = false;
  const lines = result.output.split("\n").filter((line) => {
    if (line && !line.startsWith("  Line ")) {
      shown = line.startsWith("/") && line.endsWith(":") && isShown(line.slice(0, -1));
    }
    return line && shown;
  });
  const matches = lines.filter((line) => line.startsWith("  Line ")).length;
  const cut = result.metadata?.truncated ? ["There may be more. Narrow the search."] : [];
  result.output = [`Found ${matches} matches`, ...lines, ...cut, LEFT_OUT].join("\n");
  result.metadata = { matches, truncated: cut.length > 0 };
}

// A read brings the AGENTS.md files beside it, and one of those could be a link to a secret.
function dropLinkedInstructions(result) {
  if (result.metadata?.loaded?.some((file) => !/\.md$/i.test(realpathSync(file)))) {
    result.output = result.output.split("\n\n<system-reminder>")[0];
  }
}

// Messages that came during a run. OpenCode does not store them, so they are kept here, each with
// the id of the message that it follows.
const LOG = join(process.env.COGNIX_KEEP, "messages.jsonl");
const logged = existsSync(LOG) ? readFileSync(LOG, "utf8").split("\n").slice(0, -1) : [];
const steered = logged.map((line) => JSON.parse(line));
let taken = 0;

function takeMessages(after) {
  for (let note; existsSync((note = join(process.env.COGNIX_SCRATCH, `message-${taken}`))); taken++) {
    steered.push({ after, text: read(note) });
    appendFileSync(LOG, `${JSON.stringify(steered.at(-1))}\n`);
    tell("_cognix/steered", {});
  }
}

function insertMessages(messages) {
  for (const [number, { after, text }] of [...steered.entries()].reverse()) {
    const at = messages.findIndex(({ info }) => info.id === after);
    if (at < 0) continue; // it has been summarised
    const info = { ...messages[at].info, id: `${after}-${number}`, role: "user" };
    messages.splice(at + 1, 0, { info, parts: [{ type: "text", text }] });
  }
}

// At a denial, OpenCode also rejects every other request that waits. So calls go one at a time.
const calls = new Map();

async function takeTurn(callID) {
  const earlier = [...calls.values()].map(({ promise }) => promise);
  calls.set(callID, Promise.withResolvers());
  await Promise.all(earlier);
  if (!calls.has(callID)) throw new Error("The run was stopped.");
}

function endTurn(callID) {
  calls.get(callID)?.resolve();
  calls.delete(callID);
}

export const Ask = async ({ directory }) => {
  tell("_cognix/loaded", {});
  let compacting = false;
  return {
    "tool.execute.before": async ({ tool, callID }, { args }) => {
      // Its tools differ on where `link/..` leads. Cognix reads such a path as this does.
      for (const name of ["filePath", "path"]) {
        if (args[name] && typeof args[name] === "string") args[name] = resolve(directory, args[name]);
      }
      // OpenCode asks only if it finds a program in a command, and `> file` has none. Nor does its
      // request say where the command runs. A first line of ours mends both.
      if (tool === "bash") {
        const folder = resolve(directory, args.workdir ?? ".");
        args.command = `true # ${JSON.stringify(folder)}\n${args.command}`;
      }
      await takeTurn(callID);
    },

    "tool.execute.after": async ({ tool, callID, args }, result) => {
      if (tool === "grep") filterSearch(result, resolve(directory, args.path ?? "."), callID);
      if (tool === "read") dropLinkedInstructions(result);
    },

    "experimental.session.compacting": async () => {
      compacting = true;
    },

    // This comes before each request to the model.
    "experimental.chat.messages.transform": async (_, { messages }) => {
      if (!compacting) takeMessages(messages.at(-1).info.id);
      compacting = false;
      calls.clear();
      insertMessages(messages);
      // OpenCode would say only that the owner rejected a call.
      for (const { state, callID } of messages.flatMap((message) => message.parts)) {
        if (state?.status === "error" && existsSync(noteOn(callID))) {
          state.error = read(noteOn(callID)).reason ?? state.error;
        }
      }
    },

    event: async ({ event: { type, properties } }) => {
      if (type !== "message.part.updated") return;
      const { part } = properties;
      if (["completed", "error"].includes(part.state?.status)) endTurn(part.callID);
      // Over ACP, OpenCode gives its cost only when the whole prompt is done.
      if (part.type === "step-finish") tell("_cognix/spent", { usd: part.cost });
    },

    // Commands get the owner's folders back, and not the password of OpenCode's port.
    "shell.env": async (_, { env }) => {
      for (const [name, value] of Object.entries(JSON.parse(process.env.COGNIX_SHELL_ENV))) {
        env[name] = value ?? undefined;
      }
    },
  };
};
