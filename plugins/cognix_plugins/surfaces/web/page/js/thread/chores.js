// The two ways to free the context, which the meter, the drift banner and the palette offer.

import { post } from "../core/api.js";

export const CHORES = { summarize: "Summarizing…", hand_off: "Preparing the hand-off…" };

export const summarize = () => post("/context/summarize");
export const handOff = () => post("/context/hand-off");
