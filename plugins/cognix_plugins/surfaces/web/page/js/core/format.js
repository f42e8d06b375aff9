// Times, amounts and names, as the owner reads them.

const CLOCK = { hour: "numeric", minute: "2-digit" };
const TIME = new Intl.DateTimeFormat([], CLOCK);
const DAY_AND_TIME = new Intl.DateTimeFormat([], { month: "short", day: "numeric", ...CLOCK });

export function duration(milliseconds) {
  const seconds = Math.max(0, Math.floor(milliseconds / 1000));
  const minutes = Math.floor(seconds / 60);
  if (minutes < 1) return `${seconds}s`;
  if (minutes < 60) return `${minutes}m ${seconds % 60}s`;
  return `${Math.floor(minutes / 60)}h ${minutes % 60}m`;
}

/** In the zone that the service's own words use, or in this device's if that name is not known. */
function inZone(timeZone, locale, options) {
  try {
    return new Intl.DateTimeFormat(locale, { ...options, timeZone });
  } catch {
    return new Intl.DateTimeFormat(locale, options);
  }
}

export const momentIn = (zone, time) =>
  inZone(zone, [], { month: "short", day: "numeric", ...CLOCK }).format(new Date(time));

/** As a date field takes it. Swedish writes a date as ISO 8601 does. */
export const dayIn = (zone, time) => inZone(zone, "sv", {}).format(new Date(time));

/** The time of day, with the date unless it is today's. */
export function moment(time) {
  const date = new Date(time);
  const today = date.toDateString() === new Date().toDateString();
  return (today ? TIME : DAY_AND_TIME).format(date);
}

export function count(number, noun) {
  return `${number.toLocaleString()} ${noun}${number === 1 ? "" : "s"}`;
}

export function bytes(size) {
  if (size < 2 ** 10) return `${size} B`;
  return size < 2 ** 20 ? `${Math.round(size / 2 ** 10)} KiB` : `${(size / 2 ** 20).toFixed(1)} MiB`;
}

export function dollars(amount) {
  return amount > 0 && amount < 0.005 ? "Under $0.01" : `$${amount.toFixed(2)}`;
}

export const capitalized = (text) => text.charAt(0).toUpperCase() + text.slice(1);

/** `every_minutes` as "Every minutes". */
export const sentence = (name) => capitalized(name.replace(/[_.]/g, " "));

/** Only letters and digits, so that "Change the theme" and "change-the-theme" are the same. */
export function bare(text) {
  return text.toLowerCase().replace(/[^\p{L}\p{N}]/gu, "");
}
