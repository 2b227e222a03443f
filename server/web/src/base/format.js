// Numbers, times and names as people read them.

const USUAL_DIGITS = 4;
const EXACT_DIGITS = 17;
/** The checks ignore any difference past these. */
const JUDGED_DIGITS = 12;
const groupedDigits = new Intl.NumberFormat("en-US", { maximumFractionDigits: 20 });

/**
 * Rounds to significant digits, but never drops a whole digit.
 * @param {number | null | undefined} value
 */
export function formatNumber(value, digits = USUAL_DIGITS) {
  if (value == null) {
    return "n/a";
  }
  const size = Math.abs(value);
  const rounded = Number(value.toPrecision(digits));
  if (size === 0) {
    return "0";
  }
  // The API writes an infinite loss as the largest number, which rounds up.
  if (!Number.isFinite(rounded)) {
    return value > 0 ? "∞" : "−∞";
  }
  if (size < 1e-5 || size >= 1e15) {
    return rounded.toExponential();
  }
  return groupedDigits.format(size >= 10 ** digits ? Math.round(value) : rounded);
}

/** @param {number} value */
export function formatExact(value) {
  return formatNumber(value, EXACT_DIGITS);
}

/**
 * Adds digits until a value no longer looks equal to a limit that it is not equal to, so that
 * 0.79996 does not fail "at least 0.8" while shown as 0.8.
 * @param {number | null} value
 * @param {number[]} others
 */
export function formatApart(value, others) {
  const distinct = others.filter((other) => value != null && !nearlyEqual(value, other));
  let digits = USUAL_DIGITS;
  const looksEqual = (/** @type {number} */ other) =>
    formatNumber(other, digits) === formatNumber(value, digits);
  while (digits < EXACT_DIGITS && distinct.some(looksEqual)) {
    digits++;
  }
  return formatNumber(value, digits);
}

/**
 * For a value whose limits are not known. Rounding could land on one of them, so the digits are cut
 * short instead, never after a zero, and an ellipsis says that more follow.
 * @param {number} value
 */
export function formatUnrounded(value) {
  const [mantissa, exponent] = value.toExponential(JUDGED_DIGITS - 1).split("e");
  const decimals = Math.max(USUAL_DIGITS, Number(exponent));
  const kept = mantissa.match(new RegExp(`^-?\\d\\.\\d{${decimals - 1}}0*\\d`))?.[0];
  if (!kept) {
    return formatNumber(value);
  }
  const isWhole = Number(kept) === Number(mantissa);
  return formatNumber(Number(`${kept}e${exponent}`), JUDGED_DIGITS) + (isWhole ? "" : "…");
}

/**
 * Equality as the checks judge it.
 * @param {number} a
 * @param {number} b
 */
export function nearlyEqual(a, b) {
  return Math.abs(a - b) <= 1e-12 * Math.max(Math.abs(a), Math.abs(b));
}

/**
 * @param {string} number
 * @param {string | null | undefined} unit
 */
export function withUnit(number, unit) {
  if (!unit || number === "n/a") {
    return number;
  }
  return unit === "%" ? `${number}%` : `${number}\u00a0${unit}`;
}

/**
 * @param {number} count
 * @param {string} noun
 */
export function counted(count, noun, plural = `${noun}s`) {
  return `${formatNumber(count)} ${count === 1 ? noun : plural}`;
}

/** @param {number} bytes */
export function formatBytes(bytes) {
  const units = ["B", "kB", "MB", "GB", "TB"];
  const power = Math.min(Math.floor(Math.log10(Math.max(bytes, 1)) / 3), units.length - 1);
  return withUnit(formatNumber(bytes / 1000 ** power, 3), units[power]);
}

/** @param {number} seconds */
export function formatDuration(seconds) {
  if (seconds < 1) {
    return withUnit(formatNumber(seconds * 1000, 2), "ms");
  }
  return seconds < 120
    ? withUnit(formatNumber(seconds, 2), "s")
    : withUnit(formatNumber(seconds / 60, 2), "min");
}

/**
 * Always in UTC, so that everyone who reads a report or follows a link sees the same time.
 * @param {string} timestamp as the API writes it
 */
export function formatTime(timestamp) {
  return `${timestamp.slice(0, 10)} ${timestamp.slice(11, 19)} UTC`;
}

const ABBREVIATIONS = new Map(
  "AssA DetA HOTA ID IDF1 IDP IDR IoU LocA MOTA MOTP URL"
    .split(" ")
    .map((word) => [word.toLowerCase(), word]),
);

/**
 * Turns "iou_threshold" into "IoU threshold". A word with a capital, such as "mAP", stays as it is.
 * @param {string} key
 */
export function humanize(key) {
  return key
    .split("_")
    .map((word) => ABBREVIATIONS.get(word) ?? word)
    .join(" ")
    .replace(/^[a-z](?![A-Z])/, (initial) => initial.toUpperCase());
}

/**
 * A setting or a fact of any JSON type. Numbers keep every digit.
 * @param {unknown} value
 */
export function formatSetting(value) {
  return typeof value === "string" ? value : JSON.stringify(value);
}

/**
 * The name of a class or a group, which may be empty.
 * @param {string} name
 */
export function formatName(name) {
  return name.trim() === "" ? "(empty)" : name;
}

/** @param {string} id */
export function shortId(id) {
  return id.slice(0, 8);
}

/**
 * The server's phrases have no capital and no full stop, so that they can be joined to others.
 * @param {string} phrase
 */
export function sentence(phrase) {
  return `${phrase.charAt(0).toUpperCase()}${phrase.slice(1).replace(/\.$/, "")}.`;
}
