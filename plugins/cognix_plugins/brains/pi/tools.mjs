// A Pi extension that offers Cognix's tools. Pi has no MCP client, and this one needs little:
// the server is stateless and answers in plain JSON.

import { request } from "node:http";
import { text } from "node:stream/consumers";

// Not `fetch`, which Pi sends through HTTP_PROXY: the token would go with it.
function post(body, signal) {
  const headers = {
    Accept: "application/json, text/event-stream",
    Authorization: `Bearer ${process.env.COGNIX_MCP_TOKEN}`,
    "Content-Type": "application/json",
    "MCP-Protocol-Version": "2025-06-18",
  };
  return new Promise((resolve, reject) => {
    request(process.env.COGNIX_MCP_URL, { method: "POST", headers, signal, agent: false }, resolve)
      .on("error", reject)
      .end(JSON.stringify(body));
  });
}

// Aborting hangs up, which is how the server learns that a call is cancelled.
async function ask(method, params, signal) {
  const response = await post({ jsonrpc: "2.0", id: 1, method, params }, signal);
  const body = await text(response);
  if (response.statusCode !== 200) {
    throw new Error(`Cognix answered ${response.statusCode}: ${body}`);
  }
  const { result, error } = JSON.parse(body);
  if (error) throw new Error(error.message);
  return result;
}

export default async function (pi) {
  const { tools } = await ask("tools/list", {});
  for (const { name, description, inputSchema } of tools) {
    pi.registerTool({
      name,
      label: name,
      description,
      parameters: inputSchema,
      async execute(_id, args, signal) {
        const { content, isError } = await ask("tools/call", { name, arguments: args }, signal);
        if (isError) throw new Error(content.map((part) => part.text).join("\n"));
        return { content, details: {} };
      },
    });
  }
}
