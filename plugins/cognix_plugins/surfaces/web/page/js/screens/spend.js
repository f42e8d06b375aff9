// What has been spent, and the caps.

import { get } from "../core/api.js";
import { h } from "../core/dom.js";
import { count, dollars, moment } from "../core/format.js";
import { live } from "../core/live.js";
import { agentCapSetting, capSetting, row, rows, rowsOr, section } from "./parts.js";

export function spend() {
  const day = ({ day: date, brain, usd, turns, agent }) =>
    row(
      date,
      `${brain} · ${count(turns, agent ? "run" : "turn")}`,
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
        rowsOr(days, day, "Nothing has been spent yet.", "How does the spend cap work?"),
      ),
    ];
  });
  return [
    section(
      "Daily caps",
      rows(
        capSetting("spend_cap_usd", "Dollars", "No turn starts once today's spend reaches this."),
        capSetting("turn_cap", "Turns", "For brains that report no cost.", { integer: true }),
      ),
    ),
    section("Coding agents", rows(agentCapSetting())),
    history,
  ];
}
