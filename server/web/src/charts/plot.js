// A pair of axes and the marks that go between them. Positions are percentages, so a plot fits any
// width or paper with no redrawing, and its text keeps its size.
import { el, svg } from "../base/dom.js";
import { percentAlong } from "./axis.js";

/** Width over height, which styles/charts.css also states. */
export const PLOT_ASPECT = 3 / 2;

export class Plot {
  /**
   * @param {Axis} x
   * @param {Axis} y
   */
  constructor(x, y) {
    this.x = x;
    this.y = y;
  }

  /** @param {number} x */
  left(x) {
    return percentAlong(this.x, x);
  }

  /** @param {number} y */
  top(y) {
    return 100 - percentAlong(this.y, y);
  }

  /**
   * @param {Point[]} points
   * @param {string} style
   */
  line(points, style) {
    const steps = points.map(({ x, y }, index) => {
      const command = points[index - 1]?.y == null ? "M" : "L";
      return y == null ? "" : `${command}${this.left(x)} ${this.top(y).toFixed(3)}`;
    });
    const path = svg("path", { class: `line ${style}`, d: steps.join("") });
    return svg("svg", { viewBox: "0 0 100 100", preserveAspectRatio: "none" }, path);
  }

  /**
   * Places shapes that are drawn in pixels about their own origin.
   * @param {Point} point
   * @param {Content[]} shapes
   */
  pin({ x, y }, ...shapes) {
    return y == null ? null : svg("svg", { x: `${this.left(x)}%`, y: `${this.top(y)}%` }, shapes);
  }

  /**
   * @param {number} y
   * @param {string} style
   */
  across(y, style) {
    const level = `${this.top(y)}%`;
    return svg("line", { class: style, x1: 0, x2: "100%", y1: level, y2: level });
  }

  /**
   * @param {number} x
   * @param {string} style
   */
  upright(x, style) {
    const place = `${this.left(x)}%`;
    return svg("line", { class: style, x1: place, x2: place, y1: 0, y2: "100%" });
  }

  /**
   * @param {{x: string, y: string}} labels
   * @param {Content[]} marks
   */
  draw(labels, ...marks) {
    const xTicks = this.x.ticks.map(({ at, label }) => [
      this.upright(at, "grid"),
      svg("text", { class: "tick x", x: `${this.left(at)}%`, y: "100%", dy: 17 }, label),
    ]);
    const yTicks = this.y.ticks.map(({ at, label }) => [
      this.across(at, "grid"),
      svg("text", { class: "tick y", x: -8, y: `${this.top(at)}%`, dy: 4 }, label),
    ]);
    // Invisible copies of the labels make the margin as wide as the longest.
    const margin = this.y.ticks.map(({ label }) => el("div", {}, label));
    const about = `${labels.y} against ${labels.x}`;
    return el(
      "div",
      { class: "plot" },
      el("div", { class: "y-label" }, labels.y),
      el("div", { class: "y-margin" }, margin),
      svg("svg", { class: "area", role: "img", "aria-label": about }, xTicks, yTicks, marks),
      el("div", { class: "x-label" }, labels.x),
    );
  }
}

/**
 * @param {string} style
 * @param {Content} label
 */
export function legendLine(style, label) {
  return legendEntry(svg("path", { class: `line ${style}`, d: "M-12 0h24" }), label);
}

/**
 * @param {Content} shape drawn about its own origin
 * @param {Content} label
 */
export function legendEntry(shape, label) {
  const swatch = svg("svg", { viewBox: "-12 -7 24 14", "aria-hidden": "true" }, shape);
  return el("li", {}, swatch, el("span", {}, label));
}

/** @param {Content[]} entries */
export function legend(...entries) {
  return el("ul", { class: "legend" }, entries);
}

const VERDICT_MARKS = {
  pass: "M-4 0a4 4 0 1 0 8 0a4 4 0 1 0-8 0",
  fail: "M-4-4l8 8m0-8l-8 8",
  na: "M0-5l5 5-5 5-5-5z",
};

/**
 * A dot, a cross or a hollow diamond.
 * @param {Verdict | undefined} verdict undefined where nothing was judged
 */
export function verdictMark(verdict) {
  return svg("path", {
    class: `mark ${verdict ?? "unjudged"}`,
    d: VERDICT_MARKS[verdict ?? "pass"],
  });
}
