// A part of the page that is read from the service, and read again on some events.

import { whileShown } from "./bus.js";
import { askAboutErrorButton, button } from "./controls.js";
import { fill, h } from "./dom.js";
import { worded } from "./words.js";

export function live(events, draw) {
  const node = h(".live", h("p.loading", "Loading…"));
  let latest = 0;

  async function refresh() {
    const mine = ++latest;
    let content;
    try {
      content = await draw();
    } catch (error) {
      const help = error.status > 0 && askAboutErrorButton(error.message);
      content = h(
        ".empty",
        { role: "alert" },
        h("p", worded(error.message)),
        h(".actions", button("Try again", refresh), help),
      );
    }
    if (mine === latest) fill(node, content);
  }

  whileShown(node, `${events} online loaded`.trim(), refresh);
  refresh();
  return node;
}
