// What an empty thread shows.

import { button } from "../core/controls.js";
import { h } from "../core/dom.js";
import { ask } from "../core/navigation.js";

const STARTERS = [
  ["book", "What can you do here?"],
  ["bell", "How do I set a reminder?"],
  ["shield", "What needs my confirmation?"],
];

export function welcome() {
  const starter = ([symbol, question]) => button(question, () => ask(question), { symbol });
  return h(
    ".welcome",
    h("h2", "Ask, change or watch something"),
    h(
      "p.quiet",
      "Answers come with their sources. A change comes with Undo, or waits for you to confirm it.",
    ),
    h(".actions", STARTERS.map(starter)),
  );
}
