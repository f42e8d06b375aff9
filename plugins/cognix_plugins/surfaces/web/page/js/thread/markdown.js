// Draws Markdown as it grows. The service parses it and gives whole blocks, which are only ever
// appended, so nothing that has been drawn is drawn again.

import { post } from "../core/api.js";
import { emit, on } from "../core/bus.js";
import { copyButton, outsideLink } from "../core/controls.js";
import { h } from "../core/dom.js";
import { isWebAddress } from "../core/place.js";

/** The most that the service parses at once. A block that is longer is shown as plain text. */
const WINDOW = 2 ** 16;
const PLAIN_TAGS = new Set(
  "blockquote br code em hr li ol p s strong tbody td th thead tr ul".split(" "),
);

const behind = new Set();
let working = null;

export class Markdown {
  node = h(".prose");
  #text = "";
  #used = 0;
  #restarts = 0;
  #final = false;
  #inList = false;

  /** With `final`, the last block is drawn even though nothing has closed it. */
  set(text, final) {
    if (!text.startsWith(this.#text)) this.#restart(); // a crash lost text that was not yet saved
    const hasNewLine = /[\r\n]/.test(text.slice(this.#text.length));
    [this.#text, this.#final] = [text, final];
    if (final ? this.#used === text.length : !hasNewLine) return;
    behind.add(this);
    catchUp();
  }

  /** The next piece to parse, and what to do with its blocks. */
  next() {
    const [whole, from] = [this.#text, this.#used];
    const text = whole.slice(from, from + WINDOW);
    const isCut = from + WINDOW < whole.length;
    const final = this.#final && !isCut;
    const restarts = this.#restarts;
    const take = (blocks) => {
      if (this.#restarts !== restarts) return;
      if (!blocks || (isCut && !blocks.used)) this.#plain(text);
      else this.#append(blocks);
      if (isCut) behind.add(this);
    };
    return { piece: { text, final }, take };
  }

  #append({ nodes, used, in_list }) {
    const blocks = nodes.map(build);
    if (this.#inList && blocks.length) this.node.lastChild.append(...blocks.shift().childNodes);
    this.node.append(...blocks);
    if (used) this.#inList = in_list;
    this.#used += used;
  }

  #plain(text) {
    this.node.append(h("p.plain", text));
    this.#used += text.length;
    this.#inList = false;
  }

  #restart() {
    this.node.replaceChildren();
    [this.#text, this.#used, this.#inList] = ["", 0, false];
    this.#restarts += 1;
  }
}

export function prose(text) {
  const markdown = new Markdown();
  markdown.set(text, true);
  return markdown.node;
}

/** Resolves once all text so far is drawn, or the service cannot be reached. */
export function catchUp() {
  return (working ??= Promise.resolve().then(drawAll));
}

async function drawAll() {
  while (behind.size && (await drawSome()));
  working = null;
}

async function drawSome() {
  const jobs = new Map();
  let room = WINDOW;
  for (const markdown of behind) {
    const job = markdown.next();
    room -= job.piece.text.length || 1;
    if (room < 0) break;
    jobs.set(markdown, job);
    behind.delete(markdown);
  }
  const asked = [...jobs.values()];
  try {
    const { pieces } = await post("/web/markdown", { pieces: asked.map((job) => job.piece) });
    asked.forEach((job, index) => job.take(pieces[index]));
  } catch (error) {
    if (error.status === 0 || error.status > 500) {
      for (const markdown of jobs.keys()) behind.add(markdown);
      setTimeout(catchUp, 2000);
      return false;
    }
    for (const job of asked) job.take(null);
  }
  return true;
}

function build(tree) {
  if (typeof tree === "string") return tree;
  const [tag, attributes, ...rest] = tree;
  const children = rest.map(build);
  if (PLAIN_TAGS.has(tag))
    return h(tag, { start: attributes.start, "data-align": attributes.align }, children);
  if (/^h[1-6]$/.test(tag)) return h(`h3.size-${tag[1]}`, children);
  if (tag === "table") return h(".table", { tabindex: 0 }, h("table", children));
  if (tag === "pre") return codeBlock(attributes.language, rest[0]);
  if (tag === "cite") return citation(attributes);
  if (tag === "a" && isWebAddress(attributes.href)) return outsideLink(attributes.href, children);
  return h("span", children);
}

function codeBlock(language, code) {
  return h(
    ".code",
    h(
      ".code-head",
      h("span", language.slice(0, 20) || "text"),
      copyButton("Copy code", () => code),
    ),
    h("pre", { tabindex: 0 }, h("code", code)),
  );
}

/** Named by its page alone, so that a model cannot choose the words on a control. */
function citation(source) {
  const name = source.path.split("/").pop();
  const title = [source.path, source.heading].filter(Boolean).join(" › ");
  const onclick = ({ target }) => {
    const folder = target.closest("[data-folder]")?.dataset.folder ?? "";
    const given = JSON.parse(target.closest("[data-sources]")?.dataset.sources ?? "[]");
    const path = folder + source.path;
    // A model may leave out a page's folders.
    const whole = given.includes(path) ? path : given.find((it) => it.endsWith(`/${path}`));
    emit("source", { ...source, path: whole ?? path });
  };
  return h("button.citation", { type: "button", title, onclick }, name);
}

on("online", catchUp);
