// Draws a sample's true and predicted shapes over its thumbnail, or on a blank frame without one.
import { el, svg } from "../base/dom.js";
import { counted, formatNumber } from "../base/format.js";
import { legend, legendEntry } from "./plot.js";

const OUTCOME_WORDS = { hit: "hit", miss: "miss", false_alarm: "false alarm", ignored: "ignored" };

/**
 * @param {number[]} numbers x and y for each point, `stride` numbers apart
 * @param {number} stride
 */
function pointsOf(numbers, stride) {
  return numbers.flatMap((_, at) => (at % stride === 0 ? [numbers.slice(at, at + stride)] : []));
}

/** @param {Shape} shape */
function outlinePath({ box, polygons = [] }) {
  if (polygons.length > 0 || !box) {
    return polygons.map((polygon) => `M${pointsOf(polygon, 2).join(" ")}z`).join("");
  }
  const [x, y, width, height] = box;
  return `M${x} ${y}h${width}v${height}h${-width}z`;
}

/** @param {Shape} shape */
function shapeDrawing(shape) {
  const { side, outcome, score, keypoints = [] } = shape;
  const dots = pointsOf(keypoints, 3)
    .filter(([, , visibility]) => side === "prediction" || visibility > 0)
    .map(([x, y]) => `M${x} ${y}h0`);
  const about = `${side === "truth" ? "True" : "Predicted"} ${shape.class}: ${OUTCOME_WORDS[outcome]}`;
  return svg(
    "g",
    { class: `shape ${side} ${outcome}` },
    svg("title", {}, score == null ? about : `${about}, score ${formatNumber(score, 3)}`),
    svg("path", { d: outlinePath(shape) }),
    dots.length > 0 && svg("path", { class: "keypoints", d: dots.join("") }),
  );
}

/**
 * The image's width and height in the shapes' units. If no file states them, the shapes' extent.
 * @param {Sample} sample
 */
function frameOf({ size, normalized, shapes = [], clean_shapes = [], champion_shapes = [] }) {
  const boxes = [...shapes, ...clean_shapes, ...champion_shapes].map(
    ({ box }) => box ?? [0, 0, 0, 0],
  );
  const extent = (/** @type {0 | 1} */ axis) =>
    Math.max(1, ...boxes.map((box) => 1.05 * (box[axis] + box[axis + 2])));
  return normalized ? [1, 1] : (size ?? [extent(0), extent(1)]);
}

/** @param {Shape[]} shapes */
function errorCounts(shapes) {
  const count = (/** @type {string} */ outcome) =>
    shapes.filter((one) => one.outcome === outcome).length;
  const [misses, falseAlarms] = [count("miss"), count("false_alarm")];
  const words = [
    misses > 0 && counted(misses, "miss", "misses"),
    falseAlarms > 0 && counted(falseAlarms, "false alarm"),
  ];
  return words.filter(Boolean).join(", ") || "no error";
}

/**
 * @param {Sample} sample
 * @param {string} label such as "Clean"
 * @param {Shape[] | undefined} shapes errors first, so they are drawn last
 * @param {string | undefined} thumbnail a data: URL
 */
export function samplePicture(sample, label, shapes, thumbnail) {
  const caption = [label, shapes && !sample.shapes_omitted && errorCounts(shapes)]
    .filter(Boolean)
    .join(": ");
  const frame = {
    viewBox: `0 0 ${frameOf(sample).join(" ")}`,
    preserveAspectRatio: thumbnail && "none",
    role: "img",
    "aria-label": `${sample.id}, ${caption}`,
  };
  const picture = el(
    "div",
    { class: "picture" },
    thumbnail && el("img", { src: thumbnail, alt: shapes ? "" : sample.id }),
    shapes && svg("svg", frame, shapes.toReversed().map(shapeDrawing)),
  );
  return el("figure", {}, picture, el("figcaption", { class: "note" }, caption));
}

export function shapesLegend() {
  /** @type {(style: string, label: string) => Content} */
  const entry = (style, label) =>
    legendEntry(
      svg("g", { class: `shape ${style}` }, svg("path", { d: "M-10-5h20v10h-20z" })),
      label,
    );
  return legend(
    entry("truth hit", "Truth, found"),
    entry("prediction hit", "Prediction, a hit"),
    entry("truth miss", "Miss"),
    entry("prediction false_alarm", "False alarm"),
    entry("truth ignored", "Ignored"),
  );
}
