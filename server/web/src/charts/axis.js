// Ranges and ticks.
import { formatNumber, nearlyEqual } from "../base/format.js";

const TICKS_WANTED = 5;
/** In steps. It absorbs rounding, by which 0.7 / 0.05 is just under 14. */
const TICK_SLACK = 1e-9;

/**
 * The least and the greatest of the numbers present, moved apart if they are equal.
 * @param {(number | null | undefined)[]} values
 * @returns {[number, number]}
 */
export function extent(values) {
  const numbers = values.filter((value) => value != null);
  if (numbers.length === 0) {
    return [0, 1];
  }
  const low = numbers.reduce((a, b) => Math.min(a, b));
  const high = numbers.reduce((a, b) => Math.max(a, b));
  if (!nearlyEqual(low, high)) {
    return [low, high];
  }
  return low === 0 ? [0, 1] : [low - Math.abs(low) / 10, high + Math.abs(high) / 10];
}

/**
 * 1, 2 or 5 times a power of ten.
 * @param {number} low
 * @param {number} high
 */
function tickStep(low, high) {
  const rough = high / TICKS_WANTED - low / TICKS_WANTED;
  const power = 10 ** Math.floor(Math.log10(rough));
  return power * ([1, 2, 5].find((factor) => factor * power * 1.2 >= rough) ?? 10);
}

/**
 * An axis over exactly this range.
 * @param {number} low
 * @param {number} high
 * @returns {Axis}
 */
export function axisBetween(low, high, step = tickStep(low, high)) {
  const first = Math.ceil(low / step - TICK_SLACK);
  const count = Math.floor(high / step + TICK_SLACK) - first + 1;
  const ticks = Array.from({ length: count }, (_, index) => {
    const at = (first + index) * step;
    return { at, label: tickLabel(at, step) };
  });
  return { low, high, ticks };
}

const compactDigits = new Intl.NumberFormat("en-US", {
  notation: "compact",
  maximumSignificantDigits: 6,
});

/**
 * @param {number} at
 * @param {number} step
 */
function tickLabel(at, step) {
  return step >= 10_000 && step < 1e14 ? compactDigits.format(at) : formatNumber(at, 13);
}

/**
 * An axis that holds the values and ends on ticks.
 * @param {(number | null | undefined)[]} values
 */
export function axisAround(values) {
  const [low, high] = extent(values);
  const step = tickStep(low, high);
  const [first, last] = [Math.floor(low / step + TICK_SLACK), Math.ceil(high / step - TICK_SLACK)];
  return axisBetween(first * step, last * step, step);
}

/**
 * How far along an axis a value lies, from 0 to 100.
 * @param {Axis} axis
 * @param {number} value
 */
export function percentAlong({ low, high }, value) {
  return Number((((value - low) / (high - low)) * 100).toFixed(3));
}
