// Opens the chat once Cognix answers, and until then says what is in the way.
"use strict";

const PATIENCE_SECONDS = 30;
const [words, again, anyway] = ["words", "again", "anyway"].map((id) => document.getElementById(id));

function say(text) {
  const parts = text.split("`").map((part, index) => {
    const node = document.createElement(index % 2 ? "code" : "span");
    node.textContent = part;
    return node;
  });
  words.replaceChildren(...parts);
}

function openChat() {
  location.replace(`index.html${location.search}${location.hash}`);
}

// What is in the way, as {code, message}, or null.
async function obstacle() {
  try {
    const relay = await picode.use("process");
    if (!relay) return { code: "off", message: "Turn Cognix on under Extensions." };
    const { body } = await relay.request("/start", { method: "GET" });
    const { ready, error } = JSON.parse(body);
    if (ready || error.code) return ready ? null : error;
  } catch {
    // The process is not listening yet.
  }
  return {
    code: "starting",
    message: "The extension's process does not answer. It needs `python3`. See its log under Extensions.",
  };
}

async function start() {
  again.hidden = anyway.hidden = true;
  say("Starting…");
  const deadline = Date.now() + PATIENCE_SECONDS * 1000;
  let found = await obstacle();
  while (found?.code === "starting" && Date.now() < deadline) {
    await new Promise((resolve) => setTimeout(resolve, 500));
    found = await obstacle();
  }
  if (!found) return openChat();
  say(found.message);
  again.hidden = false;
  anyway.hidden = found.code !== "other_host";
}

again.addEventListener("click", start);
anyway.addEventListener("click", openChat);
start();
