// What the page knows. The service owns all of it but the last four fields.

import { place } from "./place.js";

export const state = {
  /** "connecting", "online", "offline" or "signed-out". */
  connection: "connecting",
  loaded: false,
  turn: { state: "idle" },
  queue: [],
  heldUntil: null,
  /** By id, oldest first. */
  messages: new Map(),
  hasEarlier: false,
  actions: new Map(),
  agents: new Map(),
  /** The note of each run of an agent, also if it is older than `messages`. */
  runs: new Map(),
  settings: {},
  status: null,
  context: null,
  /** The service's clock less this device's, in milliseconds. */
  skew: 0,
  /** The embedding app's current screen. */
  screen: null,
  /** Whether the owner is typing or speaking. */
  listening: false,
  /** False while the drawer that holds the page is closed. */
  isOpen: place !== "drawer",
  /** Whether the thread is scrolled to its end. */
  isAtEnd: true,
};

export const now = () => Date.now() + state.skew;

export const isWorking = () => state.turn.state === "working";

export const isGrowing = (message) =>
  !message.outcome && (message.role === "assistant" || message.kind === "agent");

export const messageOf = (id) => state.messages.get(id) ?? state.runs.get(id);

/** The run that an agent's request or edits came of, if that is here. */
export const runOf = ({ agent, created_at: at }) =>
  [...state.runs.values()]
    .filter((run) => agent && run.agent === agent && Date.parse(run.created_at) <= Date.parse(at))
    .sort((one, other) => Date.parse(one.created_at) - Date.parse(other.created_at))
    .pop();

/** Whether it is the plan with a run's edits. One that was refused has only its counts. */
export const isEdits = ({ agent, steps, counts }) =>
  Boolean(agent) && steps.length + counts.length > 0;

export const waitingCards = () =>
  [...state.actions.values()].filter((action) => action.state === "pending");

/** A confirmed plan keeps its turn paused, although it no longer waits for the owner. */
export const isOnlyRunningAPlan = () =>
  state.turn.state !== "waiting_credential" &&
  !waitingCards().length &&
  [...state.actions.values()].some((action) => action.buttons.stop);

/** Apply an `action.step` event to its plan. */
export function moveStep(action, { step, state: standing, reason, progress }) {
  Object.assign(action.steps[step], { state: standing, reason });
  action.progress = progress ?? action.progress;
}

export const lastMessage = (test) => [...state.messages.values()].findLast(test);

export const currentReply = () =>
  lastMessage((message) => message.role === "assistant" && message.turn === state.turn.turn);

/** Whether nothing has been asked since this message. */
export const isLastTurn = (message) =>
  state.turn.state === "idle" &&
  lastMessage((each) => each.role === "assistant")?.turn === message.turn;
