// Settings, the persona, and spend with its caps.

import { get, patch } from "../core/api.js";
import { button, toast } from "../core/controls.js";
import { h } from "../core/dom.js";
import { count, dollars, moment, sentence } from "../core/format.js";
import { live } from "../core/live.js";
import { state } from "../core/state.js";
import { inBrowser } from "../core/storage.js";
import {
  bound,
  labelled,
  pauseSetting,
  row,
  rows,
  rowsOr,
  section,
  select,
  setting,
  toggle,
} from "./parts.js";

const text = (placeholder) => h("input.field", { placeholder, spellcheck: "false" });
const number = (step) => h("input.field", { type: "number", min: 0, step, placeholder: "No cap" });
const textOrNull = (value) => value.trim() || null;
const numberOrNull = (value) => (value === "" ? null : Number(value));

export function applyTheme() {
  document.documentElement.dataset.theme = inBrowser.get("theme") ?? "system";
}

export function settings() {
  const theme = select(
    { system: "System", light: "Light", dark: "Dark" },
    inBrowser.get("theme") ?? "system",
  );
  theme.addEventListener("change", () => {
    inBrowser.set("theme", theme.value);
    applyTheme();
  });
  const family = (name) =>
    labelled(
      sentence(name),
      null,
      bound(
        toggle(),
        (all) => all.families[name],
        (on) => ({ families: { [name]: on } }),
      ),
    );
  return [
    section(
      "Answers",
      rows(
        setting(
          "answer_length",
          "Length",
          null,
          select({ short: "Short", normal: "Normal", long: "Long" }),
        ),
        setting(
          "language",
          "Language",
          "A tag such as pt-BR. With auto, Cognix mirrors you.",
          text("auto"),
          (value) => value.trim() || "auto",
        ),
        setting("show_thinking", "Show thinking"),
        setting("drift_warning", "Warn when Cognix loses the thread"),
      ),
    ),
    section(
      "Notices",
      rows(
        pauseSetting(),
        setting(
          "quiet_hours",
          "Quiet hours",
          "As in 22:00-07:00. Notices wait until the end, unless they are urgent.",
          text("None"),
          textOrNull,
        ),
        setting(
          "timezone",
          "Time zone",
          "As in Europe/Lisbon.",
          text(state.status?.timezone),
          textOrNull,
        ),
      ),
    ),
    section(
      "Limits",
      rows(
        setting("enabled", "Cognix is on", "When it is off, no turn starts and no tool runs."),
        setting("read_only", "Read only", "It may look, and change nothing."),
        setting("confirm_reversible", "Confirm every change", "Even those that can be undone."),
      ),
    ),
    section("Tool families", rows(Object.keys(state.settings.families).map(family))),
    section(
      "Appearance",
      rows(labelled("Theme", "On this device.", theme), setting("show_face", "Show the face")),
    ),
  ];
}

export function persona() {
  const field = h("textarea.field", {
    rows: 8,
    "aria-label": "Persona",
    value: state.settings.persona,
  });
  const save = async (value) => {
    field.value = (await patch("/settings", { persona: value })).persona;
    toast("The persona is saved.");
  };
  return section(
    null,
    h(
      "p.quiet",
      "How Cognix speaks. It sets the tone, and changes nothing about what Cognix may do.",
    ),
    field,
    h(
      ".actions",
      button("Save", () => save(field.value), { look: "primary" }),
      button("Restore the default", () => save(null)),
    ),
  );
}

export function spend() {
  const day = ({ day: date, brain, usd, turns }) =>
    row(
      date,
      `${brain} · ${count(turns, "turn")}`,
      usd === null ? h("span.quiet", "No cost reported") : dollars(usd),
    );
  const allowance = ({ brain, name, used, resets_at }) =>
    row(
      `${brain} · ${name}`,
      resets_at && `Resets ${moment(resets_at)}`,
      used !== null && `${Math.round(used * 100)}% used`,
    );
  const history = live("spend.changed", async () => {
    const [{ days }, { allowances }] = await Promise.all([get("/spend"), get("/status")]);
    return [
      allowances?.length > 0 && section("Plan", rows(allowances.map(allowance))),
      section(
        "By day",
        rowsOr(days.map(day), "Nothing has been spent yet.", "How does the spend cap work?"),
      ),
    ];
  });
  return [
    section(
      "Daily caps",
      rows(
        setting(
          "spend_cap_usd",
          "Dollars",
          "No turn starts once today's spend reaches this.",
          number("any"),
          numberOrNull,
        ),
        setting("turn_cap", "Turns", "For brains that report no cost.", number(1), numberOrNull),
      ),
    ),
    history,
  ];
}
