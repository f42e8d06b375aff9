// A plugin for OpenCode as a coding agent. It closes the gaps that no setting closes.

import { createHash } from "node:crypto";
import { existsSync, readFileSync, realpathSync } from "node:fs";
import { join, relative, resolve } from "node:path";

const LEFT_OUT = "Ignored and secret-like files were left out. Read one to see it.";

// A notification for Cognix, among OpenCode's own.
const tell = (method, params) =>
  process.stdout.write(`${JSON.stringify({ jsonrpc: "2.0", method, params })}\n`);

// What Cognix has left for the plugin about one call.
const noteOn = (callID) =>
  join(process.env.COGNIX_SKIPPED, createHash("sha256").update(callID).digest("hex"));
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

export const Ask = async ({ directory }) => {
  tell("_cognix/loaded", {});
  return {
    // OpenCode asks only if it finds a program in a command, and `> file` has none. Nor does its
    // request say where the command runs. A first line of ours mends both.
    "tool.execute.before": async ({ tool }, { args }) => {
      if (tool !== "bash") return;
      const folder = resolve(directory, args.workdir ?? ".");
      args.command = `true # ${JSON.stringify(folder)}\n${args.command}`;
    },

    "tool.execute.after": async ({ tool, callID, args }, result) => {
      if (tool === "grep") filterSearch(result, resolve(directory, args.path ?? "."), callID);
      if (tool === "read") dropLinkedInstructions(result);
    },

    // OpenCode would tell the model that the owner rejected a call that Cognix refused.
    "experimental.chat.messages.transform": async (_, { messages }) => {
      for (const { state, callID } of messages.flatMap((message) => message.parts)) {
        if (state?.status === "error" && existsSync(noteOn(callID))) {
          state.error = read(noteOn(callID)).reason ?? state.error;
        }
      }
    },

    // Over ACP, OpenCode gives its cost only when the whole prompt is done.
    event: async ({ event: { type, properties } }) => {
      if (type === "message.part.updated" && properties.part.type === "step-finish") {
        tell("_cognix/spent", { usd: properties.part.cost });
      }
    },

    // Commands get the owner's folders back, and not the password of OpenCode's port.
    "shell.env": async (_, { env }) => {
      for (const [name, value] of Object.entries(JSON.parse(process.env.COGNIX_SHELL_ENV))) {
        env[name] = value ?? undefined;
      }
    },
  };
};
