// The thread: one view for each message, then the cards that wait, then what is not yet sent.

import { emit, on } from "../core/bus.js";
import { announce, attempt, button, iconButton } from "../core/controls.js";
import { h, painter } from "../core/dom.js";
import { unsent } from "../core/outbox.js";
import { isGrowing, messageOf, runOf, state } from "../core/state.js";
import { loadEarlier } from "../core/sync.js";
import { actionCard, cardKeeper } from "./actions.js";
import { lastSeen } from "./last-seen.js";
import { followLeads } from "./lead.js";
import { catchUp } from "./markdown.js";
import { isOpen, note } from "./notes.js";
import { notice } from "./notice.js";
import { ownerMessage, unsentMessage } from "./owner.js";
import { reply } from "./reply.js";
import { runCards } from "./runs.js";
import { watchLayout } from "./scrolling.js";
import { welcome } from "./welcome.js";

const NEAR_END = 60;
const CHARACTERS_A_MS = 1000;
const SPOKEN_CHARACTERS = 600;

export function timeline() {
  const [views, grown] = [new Map(), new Set()];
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
  let [pinned, lastTop, isLoadingEarlier, open] = [true, 0, false, []];
  const keepCards = cardKeeper(waiting, () => emit("compose"));
  const runs = runCards(waiting, (id) => views.get(id)?.node);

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
    open = [...state.actions.values()].filter(
      (action) =>
        !runOf(action) &&
        (action.state === "pending" ||
          (action.state === "running" &&
            (open.some(({ id }) => id === action.id) ||
              (action.buttons.stop && !firstNoteOf(action.id))))),
    );
    keepCards(open);
  }

  function showMessages() {
    state.messages.forEach(show);
    runs.showAll();
  }

  function showChanged(message) {
    if (state.runs.has(message.id)) runs.show(message);
    else show(message);
  }

  /** Drawing takes longer as a text grows, so a long one is drawn less often. */
  function showGrown({ message: id, offset }) {
    if (grown.has(id)) return;
    grown.add(id);
    setTimeout(() => {
      grown.delete(id);
      if (messageOf(id)) showChanged(messageOf(id));
    }, offset / CHARACTERS_A_MS);
  }

  function showRest() {
    const onTheirWay = unsent().filter(
      ({ id }) => !state.messages.has(id) && !state.queue.some((it) => it.id === id),
    );
    paintUnsent(onTheirWay, state.connection === "offline");
    if (state.connection === "offline") {
      if (!state.loaded) list.replaceChildren(...lastSeen());
      column.classList.remove("unready");
    }
    empty.hidden = !state.loaded || state.messages.size + onTheirWay.length + open.length > 0;
    earlier.hidden = !state.hasEarlier;
  }

  async function showAll() {
    views.clear();
    const nodes = [...state.messages.values()].map(show);
    list.replaceChildren(...nodes);
    showCards();
    runs.showAll();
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
      showCards();
      showMessages();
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

  /** The review of a run's edits may be taller than the screen, and its answer comes first. */
  async function showAnswer({ id }) {
    if (!pinned || !state.runs.has(id)) return;
    await catchUp();
    await new Promise((resolve) => requestAnimationFrame(() => setTimeout(resolve)));
    const answer = runs.answerOf(id);
    if (!pinned || !waiting.contains(answer)) return;
    pinned = false;
    answer.scrollIntoView({ block: "nearest" });
    pinned = scroller.scrollTop >= lastTop;
  }

  function showWaitingCard() {
    const target =
      waiting.querySelector(".card:not(.agent)") ??
      [...list.querySelectorAll(".card.amber")].pop();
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
  on("message.added", (message) => {
    list.append(show(message));
    if (message.agent) runs.showAll();
  });
  on("message.changed message.finished", showChanged);
  on("message.text", showGrown);
  on("message.step", ({ message }) => showChanged(messageOf(message)));
  on("message.added message.finished", tell);
  on("message.finished", showAnswer);
  on("action.changed", showCards);
  on("action.changed agent.changed settings.changed turn.changed unsent", showMessages);
  on("tick", () => [...state.messages.values()].filter(isGrowing).forEach(showChanged));
  on("message.added queue.added unsent connection online", showRest);
  followLeads();

  return h(".timeline", scroller, jump);
}

function viewOf(message) {
  if (message.role === "assistant") return reply();
  const node = h("div");
  const paint = painter(node, draw);
  const update = (next) => {
    const action = receiptOf(next);
    node.hidden = isOnRunCard(next) || (!action && isAgentsResult(next));
    if (node.hidden) paint(null);
    else paint(next, isOpen(next), action);
  };
  return { node, update };
}

function draw(message, open, action) {
  if (!message) return null;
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

/** Such a note only marks a place for the card of its run. */
function isOnRunCard({ kind, action, context }) {
  if (kind === "action") return Boolean(runOf(state.actions.get(action) ?? {}));
  return kind === "agent" || (kind === "agent_ended" && state.runs.has(context?.run));
}

/** How an agent's request ended is on its receipt. Only an Undo is news enough for a line. */
function isAgentsResult(message) {
  const action = message.kind === "action" && state.actions.get(message.action);
  return Boolean(action?.agent) && !action.can_undo && action.state !== "undone";
}

function tell(message) {
  if (message.role === "owner" || isGrowing(message) || !message.text) return;
  announce(message.text.slice(0, SPOKEN_CHARACTERS));
}
