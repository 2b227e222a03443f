// Tables, and long lists that are drawn a few rows at a time.
import { button } from "./blocks.js";
import { append, el, fill } from "./dom.js";
import { formatNumber } from "./format.js";

/** How many times its first length a list grows by at each request. */
const GROWTH = 10;

/**
 * Draws the first items into `host` and returns a footer that says how many are hidden and draws
 * more on request. The count is printed too, so paper never passes a part off as the whole.
 * @template T
 * @param {Element} host
 * @param {T[]} items
 * @param {(item: T) => Content} draw
 * @param {number} first
 * @param {string} noun what the items are
 */
export function drawInSteps(host, items, draw, first, noun) {
  let shown = 0;
  const count = el("span", { tabindex: -1 });
  const more = button("Show more", () => {
    drawNext(first * GROWTH);
    if (more.hidden) {
      count.focus();
    }
  });
  /** @param {number} step */
  function drawNext(step) {
    append(host, items.slice(shown, shown + step).map(draw));
    shown = Math.min(shown + step, items.length);
    count.textContent = `Showing ${formatNumber(shown)} of ${formatNumber(items.length)} ${noun}`;
    more.hidden = shown === items.length;
  }
  host.replaceChildren();
  drawNext(first);
  return items.length > first ? el("div", { class: "more" }, count, more) : null;
}

/**
 * @template Row
 * @param {Column<Row>[]} columns
 * @param {Row} row
 */
export function tableRow(columns, row) {
  return el(
    "tr",
    {},
    columns.map(({ head, style, cell }) =>
      el("td", { class: style, "data-label": typeof head === "string" && head }, cell(row)),
    ),
  );
}

/**
 * @template Row
 * @param {Column<Row>[]} columns
 * @param {HTMLTableSectionElement} body
 */
export function tableAround(columns, body) {
  const heads = columns.map(({ head, style }) => el("th", { scope: "col", class: style }, head));
  const table = el("table", {}, el("thead", {}, el("tr", {}, heads)), body);
  return el("div", { class: "scrolls" }, table);
}

/**
 * @template Row
 * @param {(Column<Row> | false)[]} wanted false leaves a column out
 * @param {Row[]} rows
 * @param {{first?: number, nameOf?: (row: Row) => string}} options how many rows to begin with (by
 *     default all), and what a search of the rest looks at
 */
export function dataTable(wanted, rows, { first = Infinity, nameOf } = {}) {
  const columns = wanted.filter((column) => column !== false);
  const body = el("tbody");
  const footer = el("div", { "aria-live": "polite" });
  /** @param {Row[]} chosen */
  const show = (chosen) => {
    const steps = drawInSteps(body, chosen, (row) => tableRow(columns, row), first, "rows");
    fill(footer, chosen.length > 0 ? steps : el("div", { class: "more" }, "Nothing to show"));
  };
  show(rows);
  const search =
    nameOf &&
    rows.length > first &&
    searchBox("Find by name", (matches) => show(rows.filter((row) => matches(nameOf(row)))));
  return el(
    "div",
    { class: "table" },
    tableAround(columns, body),
    el("div", { class: "foot" }, footer, search),
  );
}

/**
 * Case, blanks, hyphens and underscores play no part in a search, so "ROC-AUC" finds "roc_auc".
 * Normalizing lets "R²" find "r2".
 * @param {string} text
 */
function searchable(text) {
  return text
    .normalize("NFKC")
    .toLowerCase()
    .replace(/[\s_-]+/g, "");
}

/**
 * A text matches if it holds every word that was typed.
 * @param {string} label
 * @param {(matches: (text: string) => boolean) => void} onChange
 */
export function searchBox(label, onChange) {
  const input = el("input", { type: "search", placeholder: label, "aria-label": label });
  input.addEventListener("input", () => {
    const words = input.value.split(/\s+/).map(searchable);
    onChange((text) => words.every((word) => searchable(text).includes(word)));
  });
  return input;
}

/**
 * A grid of cards, each drawn only once it is shown.
 * @param {(() => Content)[]} drawers
 * @param {number} first
 */
export function gallery(drawers, first) {
  const grid = el("div", { class: "cards" });
  return [grid, drawInSteps(grid, drawers, (draw) => draw(), first, "charts")];
}
