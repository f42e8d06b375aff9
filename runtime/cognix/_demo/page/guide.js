// Puts the drawer in the page, signed in, and works the things to try.

import { byId, call, drawBoard } from "./board.js";

const HAS_ROOM = "(min-width: 900px)";
const USED_LINK =
  "That link has been used, or is over five minutes old. Run “cognix demo” again for a new one.";
const NOT_WATCHED = "The task is on the board, but nothing watches it yet. Ask for the watch first.";

const buttons = byId("guide").querySelectorAll("button");

async function refresh() {
  const [demo] = await Promise.all([call("GET", "/demo"), drawBoard()]);
  byId("guide").dataset.brain = Boolean(demo.brain);
  byId("brain").textContent = demo.brain;
  return demo;
}

/** A frame of Cognix's own uses the link, and so signs in the storage that the drawer will have. */
function signIn(origin) {
  const frame = document.createElement("iframe");
  Object.assign(frame, { hidden: true, src: `${origin}/web/${location.hash}` });
  history.replaceState(null, "", "/");
  document.body.append(frame);
  return new Promise((resolve) =>
    addEventListener("message", ({ source, data }) => {
      if (!source || source !== frame.contentWindow || data.type !== "mood") return;
      frame.remove();
      resolve(data.text !== "Signed out");
    }),
  );
}

function addDrawer(origin) {
  const script = document.createElement("script");
  script.src = `${origin}/web/drawer.js`;
  script.onload = () => {
    for (const button of buttons) button.disabled = false;
    if (matchMedia(HAS_ROOM).matches) cognix.open();
  };
  document.head.append(script);
}

async function arrive() {
  const { is_watched } = await call("POST", "/demo/arrivals");
  byId("hint").textContent = is_watched ? "" : NOT_WATCHED;
  if (is_watched) window.cognix?.open();
  await drawBoard();
}

for (const button of buttons) {
  button.disabled = true;
  if (button.dataset.cognixAsk) button.textContent = button.dataset.cognixAsk;
  else button.onclick = arrive;
}
addEventListener("cognix:changed", refresh);
addEventListener("visibilitychange", () => document.hidden || refresh());
addEventListener("hashchange", () => location.reload());

const { cognix: origin } = await refresh();
if (await signIn(origin)) addDrawer(origin);
else byId("trouble").textContent = USED_LINK;
