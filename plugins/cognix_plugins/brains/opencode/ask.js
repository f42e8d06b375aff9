// A plugin for OpenCode as a coding agent. It closes two gaps that no setting closes.

import { resolve } from "node:path";

export const Ask = async ({ directory }) => ({
  // OpenCode asks only if it finds a program in a command, and `> file` has none. Nor does its
  // request say where the command runs. A first line of ours mends both.
  "tool.execute.before": async ({ tool }, { args }) => {
    if (tool !== "bash") return;
    const folder = resolve(directory, args.workdir ?? ".");
    args.command = `true # ${JSON.stringify(folder)}\n${args.command}`;
  },

  // Commands get the owner's folders back, and not the password of OpenCode's port.
  "shell.env": async (_, { env }) => {
    for (const [name, value] of Object.entries(JSON.parse(process.env.COGNIX_SHELL_ENV))) {
      env[name] = value ?? undefined;
    }
  },
});
