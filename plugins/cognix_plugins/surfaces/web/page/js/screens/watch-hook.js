// A polled watch's hook address, which an app calls to have it checked at once.

import { post, remove, route } from "../core/api.js";
import { button } from "../core/controls.js";
import { fill, h, write } from "../core/dom.js";
import { linkField, row, rows } from "./parts.js";

const WHAT = "Give it to your app as a webhook, and this watch is checked as soon as something happens.";
const REPLACING = "It has one. A new one stops the old one from working.";
const ONCE = "Copy it now: it is not shown again. Whoever has it can only make the watch look.";

export function hookSetting({ id, has_hook }) {
  const [node, path] = [h("div"), route`/watches/${id}/hook`];
  const problem = h("p.caution", { role: "alert" }); // on a phone, the panel would cover a toast
  const saying = (action) => () =>
    action().then(
      () => write(problem, ""),
      (error) => write(problem, error.message),
    );
  const create = saying(async () => draw(true, (await post(path)).url));
  const end = saying(() => remove(path).then(() => draw(false)));

  function draw(hasHook, url) {
    const buttons = [
      !url && button(hasHook ? "Make a new one" : "Create", create),
      hasHook && button("Remove", end),
    ];
    const head = row("Hook address", url ? ONCE : hasHook ? REPLACING : WHAT, buttons);
    fill(node, head, url && h(".secret", linkField(url)));
  }

  draw(has_hook);
  return h(".stack", rows(node), problem);
}
