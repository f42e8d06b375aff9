// Stored files, on a message. Only one that the service found to be a picture is shown. Any other is
// saved as plain bytes, so that it never opens as a page of our origin.

import { download, get, route } from "../core/api.js";
import { on } from "../core/bus.js";
import { button } from "../core/controls.js";
import { fill, h } from "../core/dom.js";
import { bytes } from "../core/format.js";
import { icon } from "../core/icons.js";
import { place } from "../core/place.js";
import { showAtSide } from "./side.js";

const SAVING_MS = 60_000;

/** The address of each picture that has been read, by its file's id. */
const pictures = new Map();
const loaders = new WeakMap();
const nearSight = new IntersectionObserver((entries) => {
  for (const { target, isIntersecting } of entries) if (isIntersecting) loaders.get(target)();
});

export const filesOf = (files) => files?.length > 0 && h(".files", files.map(entry));

export async function save({ id, name }) {
  const href = URL.createObjectURL(await download(id, "application/octet-stream"));
  h("a", { href, download: name }).click();
  setTimeout(() => URL.revokeObjectURL(href), SAVING_MS);
}

function entry(file) {
  const size = bytes(file.size);
  const label = [h("bdi", file.name), " ", h("span.time", size)];
  const options = { symbol: "down", "aria-label": `Download ${file.name} ${size}` };
  return h(
    ".stored",
    { "data-file": file.id, "data-name": file.name },
    file.kind === "image" && place !== "daemon" && picture(file),
    button(label, () => save(file), options),
    file.note && h("p.caution", file.note),
  );
}

/** It has its height from the start, so that nothing moves when it arrives. */
function picture({ id, name, media_type }) {
  const image = h("img", { alt: name, onerror: () => node.remove() });
  const enlarge = () => showAtSide(name, h("img.whole", { src: image.src, alt: name }));
  const node = h("button.picture", { type: "button", onclick: enlarge }, image);
  loaders.set(node, async () => {
    if (!pictures.has(id)) pictures.set(id, download(id, media_type).then(URL.createObjectURL));
    try {
      image.src = await pictures.get(id);
      nearSight.unobserve(node);
    } catch (error) {
      pictures.delete(id);
      if (error.status === 404) showDeleted(id);
    }
  });
  nearSight.observe(node);
  return node;
}

const drawn = (id) => document.querySelectorAll(`[data-file="${CSS.escape(id)}"]`);

function showDeleted(id) {
  pictures.get(id)?.then(URL.revokeObjectURL);
  pictures.delete(id);
  for (const node of drawn(id))
    fill(node, h("span.pill", icon("trash"), h("bdi", node.dataset.name), "Deleted"));
}

on("file.changed", ({ id }) => {
  if (!drawn(id).length) return;
  get(route`/files/${id}`).catch((error) => error.status === 404 && showDeleted(id));
});
on("online", () => {
  for (const node of document.querySelectorAll(".picture:has(img:not([src]))")) loaders.get(node)();
});
