// What omp's ACP mode lacks: our instructions alone, our tools in time, and errors as errors.

import { readFileSync, writeSync } from "node:fs";
import { setTimeout as sleep } from "node:timers/promises";

const TOOLS_WAIT_MS = 20_000;

function notify(method, params) {
  // omp points `process.stdout` at standard error, where this would not keep its place in line.
  writeSync(1, `\n${JSON.stringify({ jsonrpc: "2.0", method, params })}\n`);
}

export default function (omp) {
  const instructions = readFileSync(process.env.COGNIX_INSTRUCTIONS, "utf8");
  const connected = () => omp.getActiveTools().some((name) => name.startsWith("mcp__cognix_"));
  let failing = false;

  omp.on("session_start", (_, { modelRegistry }) => {
    const blind = modelRegistry.getAvailable().filter(({ input }) => !input.includes("image"));
    notify("_cognix/text_only", { models: blind.map(({ provider, id }) => `${provider}/${id}`) });
  });

  omp.on("before_agent_start", async () => {
    // omp gives an MCP server a quarter of a second, and then asks the model without it.
    const deadline = Date.now() + TOOLS_WAIT_MS;
    while (!connected() && Date.now() < deadline) await sleep(20);
    // It lists a tool at the start of a change, and hands it to the model only at the end. Changes
    // are made in turn, so when this one is over, so is that.
    if (connected()) await omp.setActiveTools(omp.getActiveTools());
    else notify("_cognix/no_tools", {});
    return { systemPrompt: [instructions] };
  });

  omp.on("message_end", ({ message }) => {
    if (message.role !== "assistant") return;
    const error = message.stopReason === "error" ? message.errorMessage || "It failed." : "";
    if (error || failing) notify("_cognix/answered", { error, status: message.errorStatus });
    failing = Boolean(error);
  });

  omp.on("auto_retry_start", ({ errorMessage, attempt, maxAttempts }) => {
    notify("_cognix/retry", { error: errorMessage, attempt, attempts: maxAttempts });
  });
}
