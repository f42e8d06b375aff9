// The settings, in groups.

import { sentence } from "../core/format.js";
import { state } from "../core/state.js";
import { chooseTheme, currentTheme } from "../core/theme.js";
import {
  agentCapSetting,
  labelled,
  pauseSetting,
  rows,
  section,
  select,
  setting,
  switchIn,
  textField,
  textOrNull,
} from "./parts.js";

/** What each family of Cognix's own lets the brain do. */
const FAMILIES = {
  activity: "Read what Cognix has changed.",
  agents: "Start, follow and stop coding agents.",
  api: "Read and change things in your apps.",
  artifacts: "Publish a note or a report at a link.",
  automations: "Set up work that runs by itself.",
  docs: "Search and read the docs.",
  memory: "Remember and forget facts.",
  reminders: "Set and edit reminders.",
  scripts: "Do a job of many steps as one plan.",
  settings: "Change these settings.",
  state: "See how Cognix stands, and lead you to a screen.",
  thread: "Search, read and export this thread.",
  watches: "Set and edit watches.",
};

export function settings() {
  const theme = select({ system: "System", light: "Light", dark: "Dark" }, currentTheme());
  theme.addEventListener("change", () => chooseTheme(theme.value));
  const family = (name) =>
    labelled(
      name === "api" ? "API" : sentence(name),
      FAMILIES[name] ?? "Use the tools that an app or a plugin adds under this name.",
      switchIn("families", name),
    );
  return [
    section(
      "Answers",
      rows(
        setting("answer_length", null, select({ short: "Short", normal: "Normal", long: "Long" })),
        setting(
          "language",
          "A tag such as pt-BR. With auto, Cognix mirrors you.",
          textField("auto"),
          (value) => value.trim() || "auto",
        ),
        setting("show_thinking"),
        setting("drift_warning"),
      ),
    ),
    section(
      "Notices",
      rows(
        pauseSetting(),
        setting(
          "quiet_hours",
          "As in 22:00-07:00. Notices wait until the end, unless they are urgent.",
          textField("None"),
          textOrNull,
        ),
        setting("timezone", "As in Europe/Lisbon.", textField(state.status?.timezone), textOrNull),
      ),
    ),
    section(
      "Limits",
      rows(
        setting("enabled", "When it is off, no turn starts and no tool runs."),
        setting("read_only", "It may look, and change nothing."),
        setting("confirm_reversible", "Even those that can be undone."),
        agentCapSetting(),
      ),
    ),
    section("Tool families", rows(Object.keys(state.settings.families).map(family))),
    section(
      "Appearance",
      rows(labelled("Theme", "On this device.", theme), setting("show_face")),
    ),
  ];
}
