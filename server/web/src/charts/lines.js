// Curves: precision and recall, ROC, reliability, trajectories, score against severity.
import { el, fill, svg } from "../base/dom.js";
import { formatName, formatNumber } from "../base/format.js";
import { axisAround, axisBetween, extent } from "./axis.js";
import { PLOT_ASPECT, Plot, legend, legendLine } from "./plot.js";

/** Each has a colour and a dash pattern in styles/charts.css. */
const SERIES_STYLES = 6;
const LEADING_SERIES = 3;
const MOST_DOTS = 30;

/**
 * @typedef {object} LineChart
 * @property {Series[]} series
 * @property {{x: string, y: string}} labels
 * @property {LinesDetail["frame"]} [frame]
 * @property {Limit[]} [limits]
 * @property {Axis} [xAxis]
 */

/**
 * Axes on which a metre is as long across as it is upright.
 * @param {Point[]} points
 */
function equalScalePlot(points) {
  const [left, right] = extent(points.map(({ x }) => x));
  const [bottom, top] = extent(points.map(({ y }) => y));
  const reach = 0.55 * Math.max(top - bottom, (right - left) / PLOT_ASPECT);
  const [x, y] = [(left + right) / 2, (bottom + top) / 2];
  return new Plot(
    axisBetween(x - reach * PLOT_ASPECT, x + reach * PLOT_ASPECT),
    axisBetween(y - reach, y + reach),
  );
}

/** @param {LineChart} chart */
function plotFor({ series, frame, limits = [], xAxis }) {
  if (frame === "unit_square" || frame === "unit_diagonal") {
    return new Plot(axisBetween(0, 1), axisBetween(0, 1));
  }
  const points = series.flatMap((one) => one.points);
  if (frame === "equal_scale") {
    return equalScalePlot(points);
  }
  const heights = [...points.map(({ y }) => y), ...limits.map(({ value }) => value)];
  return new Plot(xAxis ?? axisAround(points.map(({ x }) => x)), axisAround([0, ...heights]));
}

/**
 * @param {Plot} plot
 * @param {Series} series
 * @param {string} style
 */
function seriesMarks(plot, { points }, style) {
  const dot = (/** @type {Point} */ point) =>
    plot.pin(point, svg("circle", { class: `dot ${style}`, r: 3 }));
  return [plot.line(points, style), points.length <= MOST_DOTS && points.map(dot)];
}

/**
 * Names the point nearest to the pointer.
 * @param {Plot} plot
 * @param {SVGElement} layer
 * @param {LineChart} chart
 * @param {() => Series[]} shown
 */
function pointerReadout(plot, layer, { labels }, shown) {
  const readout = el("p", { class: "readout" });
  const ring = svg("g");
  const pad = svg("rect", { class: "pad", width: "100%", height: "100%" });
  layer.after(ring, pad);
  pad.addEventListener("pointerleave", () => [readout, ring].forEach((part) => fill(part)));
  pad.addEventListener("pointermove", ({ clientX, clientY }) => {
    const box = pad.getBoundingClientRect();
    let least = Infinity;
    let nearest;
    for (const { name, points } of shown()) {
      for (const { x, y } of points) {
        const across = box.left + (plot.left(x) * box.width) / 100 - clientX;
        const down = y == null ? Infinity : box.top + (plot.top(y) * box.height) / 100 - clientY;
        if (Math.hypot(across, down) < least) {
          least = Math.hypot(across, down);
          nearest = { name, x, y };
        }
      }
    }
    if (nearest) {
      const { name, x, y } = nearest;
      fill(ring, plot.pin({ x, y }, svg("circle", { class: "ring", r: 5 })));
      fill(readout, `${name}: ${labels.x} ${formatNumber(x)}, ${labels.y} ${formatNumber(y)}`);
    }
  });
  return readout;
}

/**
 * @param {Series[]} series
 * @param {(chosen: Series) => void} onChoose
 */
function seriesPicker(series, onChoose) {
  const options = series.map(({ name }) => el("option", {}, formatName(name)));
  const select = el("select", {}, options);
  select.addEventListener("change", () => onChoose(series[select.selectedIndex]));
  return el("label", { class: "picker" }, "Highlight", select);
}

/**
 * With more series than styles, all are drawn faintly and the first few and a chosen one stand out.
 * @param {LineChart} chart
 */
export function lineChart(chart) {
  const { series, labels, frame, limits = [] } = chart;
  const plot = plotFor(chart);
  const crowded = series.length > SERIES_STYLES;
  const layer = svg("g");
  const key = el("div");
  let shown = series;
  /** @param {Series[]} chosen */
  const show = (chosen) => {
    shown = chosen;
    fill(
      layer,
      shown.map((one, index) => seriesMarks(plot, one, `series-${index}`)),
    );
    fill(
      key,
      legend(
        shown.map(({ name }, index) => legendLine(`series-${index}`, formatName(name))),
        crowded && legendLine("faint", `${formatNumber(series.length - shown.length)} more`),
        limits.map(({ label }) => legendLine("limit", label)),
      ),
    );
  };
  const leading = crowded ? series.slice(0, LEADING_SERIES) : series;
  show(leading);
  const diagonal = [0, 1].map((end) => ({ x: end, y: end }));
  const drawing = plot.draw(
    labels,
    frame === "unit_diagonal" && plot.line(diagonal, "diagonal"),
    crowded && series.map(({ points }) => plot.line(points, "faint")),
    limits.map(({ value }) => plot.across(value, "line limit")),
    layer,
  );
  return el(
    "figure",
    {},
    drawing,
    pointerReadout(plot, layer, chart, () => shown),
    key,
    crowded && seriesPicker(series, (chosen) => show([...new Set([...leading, chosen])])),
  );
}
