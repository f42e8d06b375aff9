// What has been spent, and the daily caps.

import { get } from "../core/api.js";
import { h } from "../core/dom.js";
import { count, dollars, moment } from "../core/format.js";
import { live } from "../core/live.js";
import { row, rows, rowsOr, section, setting } from "./parts.js";

const number = (step) => h("input.field", { type: "number", min: 0, step, placeholder: "No cap" });
const numberOrNull = (value) => (value === "" ? null : Number(value));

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
