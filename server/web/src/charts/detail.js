// Draws the self-describing charts of core/metrics/chart.h.
import { card, note } from "../base/blocks.js";
import { formatName, formatNumber, humanize } from "../base/format.js";
import { dataTable } from "../base/table.js";
import { axisAround } from "./axis.js";
import { lineChart } from "./lines.js";
import { matrixChart } from "./matrix.js";
import { barStrip, stripScale } from "./strips.js";

const DETAIL_ROWS_SHOWN = 15;

/** @param {LinesDetail} detail */
function linesDetail({ series, frame, x_label, y_label }) {
  return lineChart({
    frame,
    labels: { x: humanize(x_label), y: humanize(y_label) },
    series: series.map(({ name, points }) => ({
      name,
      points: points.map(([x, y]) => (x == null ? { x: 0, y: null } : { x, y })),
    })),
  });
}

/** @param {TableDetail} detail */
function tableDetail({ type, columns, rows }) {
  const entries = rows.map(([name, ...numbers]) => ({ name, numbers }));
  const axis = axisAround([0, ...entries.map(({ numbers }) => numbers[0])]);
  /** @type {Column<(typeof entries)[number]>[]} */
  const numberColumns = columns.slice(1).map((head, index) => ({
    head: humanize(head),
    cell: ({ numbers }) => formatNumber(numbers[index]),
    style: "number",
  }));
  return dataTable(
    [
      { head: humanize(columns[0]), cell: ({ name }) => formatName(name), style: "name" },
      type === "bars" && {
        head: stripScale(axis),
        cell: ({ numbers }) => barStrip(axis, numbers[0]),
        style: "drawing",
      },
      ...numberColumns,
    ],
    entries,
    { first: DETAIL_ROWS_SHOWN, nameOf: ({ name }) => name },
  );
}

/** @param {Detail} detail */
function detailDrawing(detail) {
  switch (detail.type) {
    case "lines":
      return linesDetail(detail);
    case "matrix":
      return matrixChart(detail);
    default:
      return tableDetail(detail);
  }
}

/**
 * @param {Detail} detail
 * @param {Content} [caption]
 */
export function detailCard(detail, caption) {
  return card(detail.title, note(caption), detailDrawing(detail));
}
