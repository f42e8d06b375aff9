// The thread: one view for each message, then the cards that wait, then what is not yet sent.

import { emit, on } from "../core/bus.js";
import { announce, attempt, button, iconButton } from "../core/controls.js";
import { h, painter } from "../core/dom.js";
import { unsent } from "../core/outbox.js";
import { isGrowing, state } from "../core/state.js";
import { loadEarlier } from "../core/sync.js";
import { actionCard } from "./actions.js";
import { agentRun } from "./agent.js";
import { followLeads } from "./lead.js";
import { catchUp } from "./markdown.js";
import { isOpen, note } from "./notes.js";
import { notice } from "./notice.js";
import { ownerMessage, unsentMessage } from "./owner.js";
import { reply } from "./reply.js";
import { watchLayout } from "./scrolling.js";
import { welcome } from "./welcome.js";

const NEAR_END = 60;
const SPOKEN_CHARACTERS = 600;

export function timeline() {
  const views = new Map();
  const cards = new Map();
  const [list, waiting, outgoing, empty] = [
    h(".messages"),
    h(".messages"),
    h(".messages"),
    welcome(),
  ];
  const earlier = button("Show earlier messages", showEarlier, { look: "ghost earlier" });
  const column = h(".column.unready", earlier, empty, list, waiting, outgoing);
  const scroller = h(
    ".scroller",
    { role: "log", "aria-live": "off", "aria-label": "Thread", tabindex: 0 },
    column,
  );
  const jump = iconButton("Jump to the latest", "down", () => emit("latest"), "jump");
  const paintUnsent = painter(outgoing, (messages, offline) =>
    messages.map((it) => unsentMessage(it, offline)),
  );
  const isMovedByLayout = watchLayout(scroller);
  let [pinned, lastTop, isLoadingEarlier] = [true, 0, false];

  /** The node of a message, up to date. */
  function show(message) {
    let view = views.get(message.id);
    if (view?.role !== message.role) {
      const fresh = { ...viewOf(message), role: message.role };
      view?.node.replaceWith(fresh.node);
      views.set(message.id, (view = fresh));
    }
    view.update(message);
    return view.node;
  }

  function showCards() {
    const open = [...state.actions.values()].filter(
      ({ id, state: standing, buttons }) =>
        standing === "pending" ||
        (standing === "running" && (cards.has(id) || (buttons.stop && !firstNoteOf(id)))),
    );
    for (const [id, { node }] of cards) {
      if (open.some((action) => action.id === id)) continue;
      if (node.contains(document.activeElement)) queueMicrotask(() => emit("compose"));
      node.remove();
      cards.delete(id);
    }
    for (const action of open) {
      if (!cards.has(action.id)) {
        const node = waiting.appendChild(h("div"));
        cards.set(action.id, { node, paint: painter(node, actionCard) });
        if (action.state === "pending") announce(`Cognix needs you to decide: ${action.title}`);
      }
      cards.get(action.id).paint(action);
    }
  }

  function showRest() {
    const onTheirWay = unsent().filter(
      ({ id }) => !state.messages.has(id) && !state.queue.some((it) => it.id === id),
    );
    paintUnsent(onTheirWay, state.connection === "offline");
    empty.hidden = state.messages.size + onTheirWay.length + cards.size > 0;
    earlier.hidden = !state.hasEarlier;
  }

  async function showAll() {
    views.clear();
    const nodes = [...state.messages.values()].map(show);
    list.replaceChildren(...nodes);
    showCards();
    showRest();
    await catchUp();
    column.classList.remove("unready");
    toEnd();
  }

  async function showEarlier() {
    if (isLoadingEarlier) return;
    isLoadingEarlier = true;
    try {
      const nodes = (await loadEarlier()).map(show);
      await catchUp();
      const fromEnd = scroller.scrollHeight - scroller.scrollTop;
      list.prepend(...nodes);
      showRest();
      scroller.scrollTop = scroller.scrollHeight - fromEnd;
    } finally {
      isLoadingEarlier = false;
    }
  }

  function pin(isAtEnd) {
    const hasMoved = isAtEnd !== state.isAtEnd;
    pinned = jump.hidden = state.isAtEnd = isAtEnd;
    if (hasMoved) emit("sight");
  }

  function toEnd() {
    pin(true);
    scroller.scrollTop = scroller.scrollHeight;
    lastTop = scroller.scrollTop;
  }

  function showWaitingCard() {
    const target =
      waiting.querySelector(".card") ?? [...list.querySelectorAll(".card.amber")].pop();
    target?.focus({ preventScroll: true });
    target?.scrollIntoView({ block: "nearest" });
  }

  scroller.addEventListener("scroll", () => {
    const { scrollTop, scrollHeight, clientHeight } = scroller;
    if (scrollHeight - scrollTop - clientHeight < NEAR_END) pinned = true;
    else if (pinned && isMovedByLayout()) return toEnd();
    else if (scrollTop < lastTop) pinned = false;
    lastTop = scrollTop;
    pin(pinned);
    if (!pinned && scrollTop < clientHeight / 2 && state.hasEarlier) attempt(showEarlier);
  });
  // What the owner opens must stay where it is, even at the end.
  column.addEventListener("click", ({ target }) => {
    if (target.closest("summary, [aria-expanded]")) pinned = false;
  });
  const sizes = new ResizeObserver(() => {
    const atEnd = scroller.scrollHeight - scroller.scrollTop - scroller.clientHeight < NEAR_END;
    if (pinned) toEnd();
    else pin(atEnd);
  });
  sizes.observe(column);
  sizes.observe(scroller);

  on("loaded", showAll);
  on("latest", toEnd);
  on("leaving-the-end", () => (pinned = false));
  on("card", showWaitingCard);
  on("message.added", (message) => list.append(show(message)));
  on("message.changed message.finished", show);
  on("message.text message.step", ({ message }) => show(state.messages.get(message)));
  on("message.added message.finished", tell);
  on("action.changed", showCards);
  on("action.changed agent.changed settings.changed turn.changed unsent", () =>
    state.messages.forEach(show),
  );
  on("tick", () => [...state.messages.values()].filter(isGrowing).forEach(show));
  on("message.added queue.added unsent connection online", showRest);
  followLeads();

  return h(".timeline", scroller, jump);
}

function viewOf(message) {
  if (message.role === "assistant") return reply();
  if (message.kind === "agent") return agentRun();
  const node = h("div");
  const paint = painter(node, draw);
  const update = (next) => {
    const action = receiptOf(next);
    node.hidden = !action && isAgentsResult(next);
    paint(next, isOpen(next), action);
  };
  return { node, update };
}

function draw(message, open, action) {
  if (message.role === "owner") return ownerMessage(message);
  if (message.notice) return notice(message);
  return action ? actionCard(action) : note(message, open);
}

/** An action's first note is its receipt, which stays up to date. Later ones are only lines. */
function receiptOf({ id, action }) {
  return Boolean(action) && firstNoteOf(action)?.id === id && state.actions.get(action);
}

const firstNoteOf = (action) =>
  [...state.messages.values()].find((each) => each.action === action && each.kind === "action");

/** How an agent's request ended is on its receipt. Only an Undo is news enough for a line. */
function isAgentsResult(message) {
  const action = message.kind === "action" && state.actions.get(message.action);
  return Boolean(action?.agent) && !action.can_undo && action.state !== "undone";
}

function tell(message) {
  if (message.role === "owner" || isGrowing(message) || !message.text) return;
  announce(message.text.slice(0, SPOKEN_CHARACTERS));
}
