// Small drawings that sit in a table's cells and share one axis down the column.
import { svg } from "../base/dom.js";
import { percentAlong } from "./axis.js";
import { verdictMark } from "./plot.js";

/**
 * The column's other cells give the same numbers, so screen readers can skip the drawing.
 * @param {Content[]} shapes
 */
function strip(...shapes) {
  return svg("svg", { class: "strip", "aria-hidden": "true" }, shapes);
}

/**
 * @param {Axis} axis
 * @param {number} value
 */
function along(axis, value) {
  return `${percentAlong(axis, value)}%`;
}

/**
 * @param {Axis} axis
 * @param {number} from
 * @param {number} to
 * @param {string} style
 */
function span(axis, from, to, style) {
  const ends = { x1: along(axis, from), x2: along(axis, to) };
  return svg("line", { class: style, y1: "50%", y2: "50%", ...ends });
}

/**
 * The two ends of the axis, for the column's head.
 * @param {Axis} axis
 */
export function stripScale({ ticks }) {
  return strip(
    svg("text", { class: "tick", x: 0, y: "70%" }, ticks.at(0)?.label),
    svg("text", { class: "tick y", x: "100%", y: "70%" }, ticks.at(-1)?.label),
  );
}

/**
 * A value, its interval and its limits.
 * @param {Axis} axis
 * @param {Part} part
 */
export function partStrip(axis, { value, interval, limits, verdict }) {
  const limitLines = limits.map((limit) => {
    const x = along(axis, limit);
    return svg("line", { class: "line limit", x1: x, x2: x, y1: "-20%", y2: "120%" });
  });
  return strip(
    span(axis, axis.low, axis.high, "track"),
    interval && span(axis, interval.lower ?? axis.low, interval.upper ?? axis.high, "interval"),
    limitLines,
    value != null && svg("svg", { x: along(axis, value), y: "50%" }, verdictMark(verdict)),
  );
}

/**
 * @param {Axis} axis one that holds 0
 * @param {number | null} value
 */
export function barStrip(axis, value) {
  return strip(value != null && span(axis, 0, value, "bar"));
}
