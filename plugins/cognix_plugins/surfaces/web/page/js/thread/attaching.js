// How files get into the composer, and the chips that stand for them until they are sent.

import { NO_FILES } from "../core/api.js";
import { on } from "../core/bus.js";
import { iconButton } from "../core/controls.js";
import { h, keyed, write } from "../core/dom.js";
import { bytes } from "../core/format.js";
import { icon } from "../core/icons.js";
import { go } from "../core/navigation.js";
import { place } from "../core/place.js";
import { attachmentOf, standingOf } from "../core/uploads.js";

const MAX_FILES = 10;

const attachments = new WeakMap();

/** Gives the button that picks files. `take` also gets those that are pasted or dropped. */
export function fileInlets(field, take, refuse) {
  const picker = h("input", { type: "file", multiple: true, hidden: true });
  const offer = (files) => (place === "daemon" ? refuse(NO_FILES) : take([...files]));
  const showTarget = (isOver) => document.body.classList.toggle("dropping", isOver);
  const onDrag = (name, listener) =>
    addEventListener(name, (event) => {
      if (!event.dataTransfer.types.includes("Files")) return;
      event.preventDefault();
      listener(event);
    });

  picker.addEventListener("change", () => {
    offer(picker.files);
    picker.value = "";
  });
  field.addEventListener("paste", (event) => {
    const { files, types } = event.clipboardData;
    // Cells of a spreadsheet come with a picture of themselves.
    if (!files.length || (types.includes("text/html") && types.includes("text/plain"))) return;
    event.preventDefault();
    offer(files);
  });
  onDrag("dragover", () => showTarget(true));
  onDrag("dragleave", ({ relatedTarget }) => showTarget(Boolean(relatedTarget)));
  onDrag("drop", ({ dataTransfer }) => {
    showTarget(false);
    go("thread");
    offer(dataTransfer.files);
  });
  const pick = () => (place === "daemon" ? refuse(NO_FILES) : picker.click());
  return [iconButton("Attach files", "clip", pick), picker];
}

/** Gives the attachments with those of `files` that can join them, and why the others cannot. */
export function joined(attached, files) {
  const [all, problems] = [[...attached], []];
  for (const file of files) {
    if (all.length >= MAX_FILES) {
      problems.push(`A message may have ${MAX_FILES} files, so ${file.name} does not fit.`);
      break;
    }
    try {
      all.push(attachmentOf(file));
    } catch (error) {
      problems.push(error.message);
    }
  }
  return [all, problems];
}

/** `drop` removes it, if it can be removed. */
export function attachmentChip(attachment, drop) {
  const { name } = attachment;
  const node = h(
    ".attachment",
    h(
      "span.pill",
      icon("file"),
      h("bdi", name),
      h("span.time"),
      drop && iconButton(`Remove ${name}`, "close", () => drop(attachment)),
    ),
    h("p.caution", { role: "status" }),
  );
  attachments.set(node, attachment);
  showStanding(node);
  return keyed(attachment, node);
}

/** In place, so that a chip's button stays still while its file goes. */
function showStanding(node) {
  const attachment = attachments.get(node);
  const { stored, share, error } = standingOf(attachment);
  const isGoing = share !== undefined && !error;
  const isRefused = !stored && error?.status > 0;
  const waiting = isGoing ? `${Math.floor(share * 100)}%` : isRefused ? "Failed" : "Waits";
  write(node.querySelector(".time"), stored ? bytes(stored.size) : waiting);
  write(node.querySelector(".caution"), stored?.note ?? (isRefused ? error.message : ""));
}

on("upload", () => document.querySelectorAll(".attachment").forEach(showStanding));
