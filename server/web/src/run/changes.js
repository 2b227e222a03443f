// Values before and after: against the champion, or between any two runs.
import { card, note, section } from "../base/blocks.js";
import { el } from "../base/dom.js";
import { formatNumber, nearlyEqual, withUnit } from "../base/format.js";
import { own } from "../base/lists.js";
import { dataTable } from "../base/table.js";
import { describePlace, goodness } from "./criteria.js";
import { resultName, valueText } from "./labels.js";

const MOVES_SHOWN = 10;

/**
 * @typedef {object} Change
 * @property {string} name
 * @property {Result} result
 * @property {number | null | undefined} before
 * @property {number | null | undefined} after
 * @property {string} [place]
 * @property {string | null} [reason] why the two cannot be compared
 */

/** @param {Change} change */
function changeCell({ before, after, reason, result }) {
  if (reason || before == null || after == null) {
    return el("span", { class: "missing" }, "not comparable");
  }
  if (nearlyEqual(before, after)) {
    return "no change";
  }
  const rose = after > before;
  const gain = goodness(after, result.direction) - goodness(before, result.direction);
  const word = gain === 0 ? "" : gain > 0 ? "better" : "worse";
  const size = withUnit(formatNumber(Math.abs(after - before)), result.unit);
  return el("span", { class: word }, `${rose ? "+" : "−"}${size} ${word}`);
}

/**
 * @param {[string, string]} heads of the values before and after
 * @param {Change[]} changes
 * @param {number} [first]
 */
export function changesTable(heads, changes, first) {
  /** @type {(change: Change, value: Change["before"], other: Change["before"]) => Content} */
  const apart = ({ result }, value, other) =>
    valueText(value, result.unit, other == null ? [] : [other]);
  return dataTable(
    [
      {
        head: "Metric",
        cell: ({ name, place, reason }) => [name, note(place), note(reason)],
        style: "name",
      },
      { head: heads[0], cell: (one) => apart(one, one.before, one.after), style: "number" },
      { head: heads[1], cell: (one) => apart(one, one.after, one.before), style: "number" },
      { head: "Change", cell: changeCell, style: "number" },
    ],
    changes,
    { first, nameOf: ({ name, place }) => `${name} ${place}` },
  );
}

/**
 * The reply of the compare route as rows: the whole values, and the parts that moved.
 * @param {RunComparison} comparison
 * @param {Run} baseline
 * @param {Run} run
 */
export function comparisonRows({ results }, baseline, run) {
  const wholes = Object.entries(results).map(([key, compared]) => {
    const holder = own(run.results, key) ? run : baseline;
    return { ...compared, name: resultName(holder, key), result: holder.results[key] };
  });
  const parts = wholes.flatMap(({ name, result, parts: moved = [] }) =>
    moved.map((part) => ({ ...part, name, result, place: describePlace(part) })),
  );
  const partCount = wholes.reduce((sum, { part_count = 0 }) => sum + part_count, 0);
  return { wholes, parts, partCount };
}

/**
 * The comparison that the job's `compare_to` asked for.
 * @param {Run} run
 */
export function baselineSection(run) {
  const compared = Object.entries(run.results).flatMap(([key, result]) =>
    result.comparison ? [{ name: resultName(run, key), result, ...result.comparison }] : [],
  );
  if (compared.length === 0) {
    return null;
  }
  const wholes = compared.map((one) => ({ ...one, before: one.value, after: one.result.value }));
  const moves = compared.flatMap(({ name, result, reason, moved = [] }) =>
    moved.map((move) => ({ reason, ...move, name, result, place: describePlace(move) })),
  );
  const target = String(run.request?.compare_to);
  const alias = target.startsWith("alias:") && target.slice("alias:".length);
  const champion = compared.find((one) => one.run)?.run;
  /** @type {[string, string]} */
  const heads = ["Champion", "This run"];
  return section(
    alias ? `Comparison with ${alias}` : "Comparison with an earlier run",
    card(
      "Whole dataset",
      note(champion && `Compared with run ${champion}.`),
      changesTable(heads, wholes),
    ),
    moves.length > 0 &&
      card("Classes and groups that moved most", changesTable(heads, moves, MOVES_SHOWN)),
  );
}
