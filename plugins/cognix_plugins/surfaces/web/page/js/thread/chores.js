// The two ways to free the context, which the meter, the drift banner and the palette offer.

import { get, post } from "../core/api.js";
import { on } from "../core/bus.js";
import { complain, toast } from "../core/controls.js";

export const CHORES = { summarize: "Summarizing…", hand_off: "Preparing the hand-off…" };

export const summarize = () => post("/context/summarize");
export const handOff = () => post("/context/hand-off");

/** For a chore that is begun where nothing else shows how it goes. */
export async function withToasts(chore) {
  await { summarize, hand_off: handOff }[chore]();
  const progress = toast(CHORES[chore]);
  const look = ({ chore: running, error }) => {
    if (running) return;
    stop();
    progress.remove();
    if (error) complain(new Error(error.reason));
  };
  const stop = on("context.changed", () => get("/context").then(look, stop));
  look(await get("/context"));
}
