// The brain and its model: the switch in the header, and the screen with all of them.

import { get, patch } from "../core/api.js";
import { on, whileShown } from "../core/bus.js";
import { askButton, button, copyButton, popover } from "../core/controls.js";
import { h, keyed, write } from "../core/dom.js";
import { icon } from "../core/icons.js";
import { live } from "../core/live.js";
import { go } from "../core/navigation.js";
import { state } from "../core/state.js";
import { worded } from "../core/words.js";
import { row, rows, section, setting, textField, textOrNull } from "./parts.js";

/** Listing brains runs each CLI, so the switch keeps the list, and asks as soon as it is neared. */
let listing = null;

function list() {
  listing ??= get("/brains").then((answer) => answer.brains);
  listing.catch(() => (listing = null));
  return listing;
}

const choose = (brain, model = null) => patch("/settings", { brain, model });
const isActive = (brain) => (state.status?.brain?.name ?? "none") === brain;

export function brainSwitch() {
  const words = h("span");
  const opener = h(
    "button.button.ghost.brain-switch",
    {
      type: "button",
      title: "Switch the brain or its model",
      onpointerenter: list,
      onfocus: list,
      hidden: true,
      "data-meaning": "brains",
    },
    words,
    icon("expand"),
  );
  const menu = popover(opener, "Brain and model", () => live("", choices));

  function choice(label, brain, model = null) {
    const pick = async () => {
      await choose(brain, model);
      menu.hidePopover();
    };
    const chosen = isActive(brain) && state.settings.model === model;
    return button([h("span.grow", label), chosen && icon("check")], pick, {
      look: "ghost item",
      "aria-current": chosen && "true",
    });
  }

  async function choices() {
    const group = ({ name, title, models, signed_in }) =>
      h(
        "div",
        { role: "group", "aria-label": title },
        choice(
          [h("strong", title), signed_in === false && h("span.quiet", " · not signed in")],
          name,
        ),
        h(
          ".models",
          models.map((model) => choice(model, name, model)),
        ),
      );
    const manage = () => {
      menu.hidePopover();
      go("brains");
    };
    return [
      (await list()).filter((brain) => brain.installed).map(group),
      choice("No brain", "none"),
      h("hr"),
      button("All brains…", manage, { look: "ghost item" }),
    ];
  }

  on("status", () => {
    const { brain } = state.status;
    opener.hidden = false;
    write(words, brain ? [brain.title, brain.model].filter(Boolean).join(" · ") : "Choose a brain");
  });
  on("session.changed online", () => (listing = null));
  return [opener, menu];
}

export function brains() {
  listing = null;
  const entry = ({ name, title, version, proven, signed_in, problem }) => {
    const facts = [
      version,
      proven && "Lock proved",
      signed_in === false && "Not signed in",
      problem,
    ];
    return row(
      title,
      worded(facts.filter(Boolean).join(" · ")),
      isActive(name)
        ? h("span.tag.good", "In use")
        : keyed(
            name,
            button("Use", () => choose(name), { "aria-label": `Use ${title}` }),
          ),
    );
  };
  const all = live("status", async () => {
    const found = await list();
    const [installed, missing] = [true, false].map((wanted) =>
      found.filter((it) => it.installed === wanted),
    );
    missing.sort((one, other) => other.provable - one.provable);
    const problem = "Docs search and notices still work.";
    return [
      installed.length > 0 && section("Installed", rows(installed.map(entry))),
      rows(entry({ name: "none", title: "No brain", problem })),
      missing.length > 0 &&
        section(
          "Not installed",
          h("p.quiet", "Install one in a terminal, and sign in to it there."),
          rows(missing.map(howToInstall)),
          h(".actions", askButton("How do I install a brain?")),
        ),
    ];
  });
  const field = textField("The CLI's choice");
  const model = section(
    "Model",
    rows(setting("model", "Any id that this brain knows.", field, textOrNull)),
  );
  const showModel = () => (model.hidden = isActive("none"));
  whileShown(model, "status", showModel);
  showModel();
  return [model, all];
}

function howToInstall({ title, install, provable }) {
  const unproven = "Unproven: Cognix cannot check that its own tools are off.";
  const facts = [install && `\`${install}\``, !provable && unproven].filter(Boolean);
  const copy = install && copyButton(`Copy the command that installs ${title}`, () => install);
  return keyed([title, install], row(title, worded(facts.join(" · ")), copy));
}
