// Every screen but the thread, by the name that "Show me" knows it by.

import { emit } from "../core/bus.js";
import { button } from "../core/controls.js";
import { h } from "../core/dom.js";
import { icon } from "../core/icons.js";
import { go } from "../core/navigation.js";
import { activity } from "./activity.js";
import { agents } from "./agents.js";
import { apps } from "./apps.js";
import { artifacts } from "./artifacts.js";
import { brains } from "./brains.js";
import { tokens } from "./devices.js";
import { files } from "./files.js";
import { gaps } from "./gaps.js";
import { memory } from "./memory.js";
import { pauseSetting, rows, section } from "./parts.js";
import { persona } from "./persona.js";
import { settings } from "./settings.js";
import { spend } from "./spend.js";
import { status } from "./status.js";
import { watches } from "./watches.js";

export const SCREENS = {
  activity: { title: "Activity", symbol: "activity", draw: activity },
  watches: { title: "Watches", symbol: "bell", draw: watches },
  agents: { title: "Agents", symbol: "agent", draw: agents },
  artifacts: { title: "Artifacts", symbol: "file", draw: artifacts },
  files: { title: "Files", symbol: "clip", draw: files },
  gaps: { title: "Doc gaps", symbol: "book", draw: gaps },
  settings: { title: "Settings", symbol: "settings", draw: settings },
  apps: { title: "Apps", symbol: "screen", draw: apps },
  brains: { title: "Brains", symbol: "brain", draw: brains },
  persona: { title: "Persona", symbol: "person", draw: persona },
  memory: { title: "Memory", symbol: "memory", draw: memory },
  spend: { title: "Spend", symbol: "coin", draw: spend },
  tokens: { title: "Devices and tokens", symbol: "phone", draw: tokens },
  status: { title: "Status", symbol: "heart", draw: status },
  profile: { title: "Profile", symbol: "menu", draw: profile },
};

export const GROUPS = {
  Profile: ["activity", "watches", "agents", "artifacts", "files", "gaps"],
  "Set up": ["settings", "apps", "brains", "persona", "memory", "spend", "tokens", "status"],
};

/** Where there is no sidebar, this leads to the other screens. */
function profile() {
  const link = (label, symbol, action) =>
    button([h("span.grow", label), icon("next")], action, { look: "ghost item", symbol });
  const screen = (name) => link(SCREENS[name].title, SCREENS[name].symbol, () => go(name));
  return [
    section(
      null,
      rows(
        pauseSetting(),
        link("Search and commands", "search", () => emit("palette")),
      ),
    ),
    Object.values(GROUPS).map((names) => section(null, rows(names.map(screen)))),
  ];
}
