// The part of a watch's form that says when: in words, from a calendar, or at another watch's notice.
// The service says how it understood that while the owner types.

import { post } from "../core/api.js";
import { button } from "../core/controls.js";
import { h, painter } from "../core/dom.js";
import { capitalized, dayIn } from "../core/format.js";
import { icon } from "../core/icons.js";
import { state } from "../core/state.js";
import { withLabels, worded } from "../core/words.js";
import { labelled, select } from "./parts.js";
import { field, valuesOf } from "./watch-fields.js";

const PAUSE_MS = 250;
const SCHEMAS = {
  when: { title: "When", examples: ["every weekday at 9am"] },
  at: { title: "Or pick a day and time", format: "datetime-local" },
  until: { title: "Last day", format: "date" },
  times: { title: "Or how many times", type: "integer", examples: ["No end"] },
  timezone: { title: "Time zone", description: "If not your own.", "x-advanced": true },
  max_per_hour: { title: "Most runs in an hour", type: "integer", examples: ["6"] },
};

/** The keys that these fields speak for. */
export const TIME_KEYS = [...Object.keys(SCHEMAS), "on", "cron", "every_minutes"];

/**
 * `sources` are the watches that may start it. Gives its `fields`, and `follow(others)`, to be called
 * with the form's other fields once all have their drafts.
 */
export function timeFields(kind, watch, sources) {
  const make = (name, value, more) => field(name, { ...SCHEMAS[name], ...more }, value);
  const when = make("when", null, { description: watch.id && "Leave it empty to keep the time." });
  const lastDay = watch.until && dayIn(watch.timezone ?? state.status?.timezone, watch.until);
  const [at, until, times] = [make("at"), make("until", lastDay), make("times", watch.times)];
  const zone = make("timezone", watch.timezone, { default: state.status?.timezone });
  const [on, most] = [startField(sources, watch.on), make("max_per_hour", watch.max_per_hour)];
  const understood = h(".understood", { role: "status" });
  const paint = painter(understood, (answer) => verdict(answer, choose));
  const timed = [when, at, until, times, zone];
  const opened = valuesOf(timed);
  let [repeats, latest, timer] = [Boolean(watch.next_at && !watch.at), 0, null];

  function layOut() {
    const isTriggered = Boolean(on.read());
    for (const { node } of timed) node.hidden = isTriggered;
    const hasEnd = Boolean(controlOf(until).value || controlOf(times).value);
    for (const { node } of [until, times]) node.hidden ||= !(repeats || hasEnd);
    [on.node.hidden, most.node.hidden] = [!sources.length && !watch.on, !isTriggered];
  }

  async function preview(urgent) {
    const [mine, before] = [++latest, { kind: kind.name, id: watch.id }];
    const isSaid = when.read() || at.read() || (watch.schedule && !watch.on);
    let answer = null;
    try {
      if (!on.read() && (isSaid || kind.name === "summary")) {
        const changed = [...timed, ...urgent].filter(({ name, read }) => read() !== opened[name]);
        answer = await post("/watches/preview", { ...before, ...valuesOf(changed) });
      }
    } catch (error) {
      answer = { doubt: withLabels(error.message, timed), choices: error.choices };
    }
    if (mine !== latest) return;
    repeats = answer?.repeats ?? (repeats && Boolean(answer));
    paint(answer);
    layOut();
  }

  function choose(words) {
    put(when, words);
    controlOf(when).focus();
  }

  function follow(others) {
    const urgent = others.filter(({ name }) => name === "urgent");
    for (const each of [on, ...timed, ...urgent]) {
      controlOf(each).addEventListener("input", () => {
        latest += 1;
        layOut();
        clearTimeout(timer);
        timer = setTimeout(() => preview(urgent), PAUSE_MS);
      });
    }
    layOut();
    preview(urgent);
  }

  excludeEachOther(when, at);
  excludeEachOther(until, times);
  suggestZones(zone);
  when.node.append(understood);
  const fields = [on, most, ...timed].map((each) => ({
    ...each,
    read: () => (each.node.hidden ? null : each.read()),
  }));
  return { fields, follow };
}

const controlOf = ({ controls: [control] }) => control;

/** As if it were typed, so that its draft is kept. */
function put(each, value) {
  controlOf(each).value = value;
  controlOf(each).dispatchEvent(new Event("input"));
}

function excludeEachOther(one, other) {
  const clears = (typed, cleared) =>
    controlOf(typed).addEventListener("input", ({ target }) => target.value && put(cleared, ""));
  clears(one, other);
  clears(other, one);
}

function suggestZones(zone) {
  const places = Intl.supportedValuesOf("timeZone").map((value) => h("option", { value }));
  const list = h("datalist", { id: `${controlOf(zone).id}-places` }, places);
  controlOf(zone).setAttribute("list", list.id);
  zone.node.append(list);
}

function startField(sources, chosen) {
  const options = {
    "": "At a time",
    ...(chosen && { [chosen]: "A watch that was deleted" }),
    ...Object.fromEntries(sources.map(({ id, title }) => [id, `At each notice of: ${title}`])),
  };
  const [label, control] = ["Runs", select(options, chosen)];
  const node = labelled(label, "Each run is a turn, and counts towards your cap.", control);
  return { name: "on", label, node, controls: [control], read: () => control.value || null };
}

function verdict(answer, choose) {
  if (!answer) return null;
  const { schedule, quiet, doubt, choices } = answer;
  if (choices?.length) {
    const buttons = choices.map(({ label, when }) => button(capitalized(label), () => choose(when)));
    return [h("p.quiet", "Which do you mean?"), h(".actions", buttons)];
  }
  if (doubt) return h("p.quiet", worded(doubt));
  return [
    h("p.agreed", icon("check"), capitalized(schedule)),
    quiet && h("p.caution", icon("alert"), quiet),
  ];
}
