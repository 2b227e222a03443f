// The confusion matrix. A cell's shade is its share of its row, so rare classes show too.
import { note } from "../base/blocks.js";
import { el, svg } from "../base/dom.js";
import { formatName, formatNumber } from "../base/format.js";
import { dataTable } from "../base/table.js";

const MOST_LABELLED_CLASSES = 12;
const SHADES = 5;
const CONFUSIONS_SHOWN = 5;

/** @param {MatrixDetail} matrix */
function matrixRows({ labels, counts }) {
  return counts.map((row, y) => {
    const total = row.reduce((sum, count) => sum + count, 0);
    return row.map((count, x) => ({
      x,
      y,
      count,
      truth: formatName(labels[y]),
      predicted: formatName(labels[x]),
      shade: `shade-${count > 0 ? Math.ceil((count / total) * SHADES) : 0}`,
    }));
  });
}

/** @param {MatrixDetail} matrix */
function labelledMatrix(matrix) {
  const names = matrix.labels.map(formatName);
  const upright = names.length > 4 && names.some((name) => name.length > 3);
  /** @type {(name: string, scope: string) => Content} */
  const head = (name, scope) => el("th", { scope, title: name }, el("span", {}, name));
  const rows = matrixRows(matrix).map((cells, y) =>
    el(
      "tr",
      {},
      head(names[y], "row"),
      cells.map(({ count, shade }) => el("td", { class: shade }, formatNumber(count))),
    ),
  );
  const heads = el(
    "tr",
    {},
    el("td"),
    names.map((name) => head(name, "col")),
  );
  const table = el(
    "table",
    { class: "matrix" },
    el("thead", { class: upright && "upright" }, heads),
    el("tbody", {}, rows),
  );
  return el("div", { class: "scrolls" }, table);
}

/**
 * Too many classes to label: the pattern, then the commonest mistakes by name.
 * @param {MatrixDetail} matrix
 */
function heatMap(matrix) {
  const size = matrix.labels.length;
  const cells = matrixRows(matrix)
    .flat()
    .filter(({ count }) => count > 0);
  const squares = cells.map(({ x, y, count, truth, predicted, shade }) =>
    svg(
      "rect",
      { class: shade, x, y, width: 1, height: 1 },
      svg("title", {}, `${truth} predicted as ${predicted}: ${formatNumber(count)}`),
    ),
  );
  const about = { role: "img", "aria-label": `Confusion among ${size} classes` };
  const mistakes = cells.filter(({ x, y }) => x !== y).sort((a, b) => b.count - a.count);
  return [
    svg("svg", { class: "heat-map", viewBox: `0 0 ${size} ${size}`, ...about }, squares),
    mistakes.length > 0 &&
      dataTable(
        [
          { head: "Truth", cell: ({ truth }) => truth, style: "name" },
          { head: "Mistaken for", cell: ({ predicted }) => predicted, style: "name" },
          { head: "Count", cell: ({ count }) => formatNumber(count), style: "number" },
        ],
        mistakes,
        { first: CONFUSIONS_SHOWN },
      ),
  ];
}

/** @param {MatrixDetail} matrix */
export function matrixChart(matrix) {
  return [
    note("Truth by row, prediction by column. Shading shows the share of the row."),
    matrix.labels.length <= MOST_LABELLED_CLASSES ? labelledMatrix(matrix) : heatMap(matrix),
  ];
}
