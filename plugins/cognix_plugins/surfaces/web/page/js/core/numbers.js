// Numbers as the owner writes them, with a point or a comma. What could mean two things is refused.

const AMBIGUOUS = /^([1-9]\d{0,2})[.,](\d{3})$/;
const PLAIN = /^(?<whole>\d*)(?:[.,](?<fraction>\d*))?$/;
const GROUPED =
  /^(?<whole>[1-9]\d{0,2}(?<mark>[.,\s])\d{3}(?:\k<mark>\d{3})*)(?:(?!\k<mark>)[.,](?<fraction>\d+))?$/;
const DIGITS = new Intl.NumberFormat("en", { useGrouping: false, maximumFractionDigits: 20 });

/** Null for an empty text. Throws an error that names `label` and the cause. */
export function readNumber(label, text, { integer = false } = {}) {
  const typed = text.trim();
  if (!typed) return null;
  const refuse = (cause) => new Error(`${label}: “${typed}” ${cause}`);
  const digits = typed.replace(/^[-−+]/, "");
  const [, thousands, rest] = AMBIGUOUS.exec(digits) ?? [];
  if (thousands) {
    const [large, small] = [thousands + rest, writeNumber(Number(`${thousands}.${rest}`))];
    throw refuse(`is ambiguous. Write ${large} or ${small}, whichever you mean.`);
  }
  const { whole, fraction = "" } = (PLAIN.exec(digits) ?? GROUPED.exec(digits))?.groups ?? {};
  if (!whole && !fraction)
    throw refuse(`is not a number. Write only digits, as in ${integer ? "25" : "2.50"}.`);
  const number = Number(`${whole.replace(/\D/g, "")}.${fraction}`);
  if (number > Number.MAX_SAFE_INTEGER) throw refuse("is too large.");
  if (integer && !Number.isInteger(number)) throw refuse("is not a whole number.");
  return /^[-−]/.test(typed) ? -number : number;
}

/** A text that `readNumber` reads as the same number. */
export function writeNumber(number) {
  if (number == null) return "";
  const text = DIGITS.format(number);
  return AMBIGUOUS.test(text.replace("-", "")) ? `${text}0` : text;
}
