// Values by group and by class, on the clean data and under each variant.
import { card, note, section } from "../base/blocks.js";
import { formatName, formatNumber, withUnit } from "../base/format.js";
import { own } from "../base/lists.js";
import { gallery } from "../base/table.js";
import { findingsOf, placeOf } from "./criteria.js";
import { resultName } from "./labels.js";
import { judgedPart, partsTable } from "./parts.js";

const BREAKDOWNS_SHOWN = 4;

/**
 * @typedef {object} Breakdown
 * @property {string} key the result's
 * @property {string} [variant]
 * @property {string} [column] absent for classes
 * @property {Named<Measured>} values
 * @property {Named<Measured>} [cleanValues]
 * @property {Slice} [slice]
 */

/**
 * @param {string} key
 * @param {Result} result
 * @returns {Breakdown[]}
 */
function breakdownsOf(key, result) {
  /** @type {[string | undefined, Breakdowns][]} */
  const branches = [[undefined, result], ...Object.entries(result.variants ?? {})];
  return branches.flatMap(([variant, { classes = {}, slices = {} }]) => [
    { key, variant, values: classes, cleanValues: result.classes },
    ...Object.entries(slices).map(([column, slice]) => {
      const cleanValues = own(result.slices, column)?.groups;
      return { key, variant, column, slice, values: slice.groups, cleanValues };
    }),
  ]);
}

/**
 * @param {Run} run
 * @param {Breakdown} breakdown
 */
function isJudged(run, { key, variant, column }) {
  return run.checks.some((check) => {
    const place = check.result === key && placeOf(check);
    return (
      place &&
      (place.variant === variant || (place.variant === "*" && variant != null)) &&
      (column == null ? place.class != null : place.column === column)
    );
  });
}

/**
 * @param {Slice} slice
 * @param {string | null} unit
 */
function gapText({ gap, reason, best, worst }, unit) {
  if (gap == null) {
    return `No gap can be given: ${reason}`;
  }
  const ends = best != null && worst != null && gap > 0;
  const between = ends ? `, between ${formatName(best)} and ${formatName(worst)}` : "";
  return `The gap is ${withUnit(formatNumber(gap), unit)}${between}.`;
}

/**
 * @param {Run} run
 * @param {Breakdown} breakdown
 */
function breakdownCard(run, { key, variant, column, values, cleanValues, slice }) {
  const result = run.results[key];
  const findings = findingsOf(run, key);
  const parts = Object.entries(values).map(([name, measured]) => {
    const place = column == null ? { variant, class: name } : { variant, column, group: name };
    const clean = own(cleanValues, name)?.value;
    return judgedPart(name, measured, findings(place), result.direction, clean);
  });
  return card(
    `${resultName(run, key)} by ${column ?? "class"}${variant == null ? "" : `, under ${variant}`}`,
    slice && note(gapText(slice, result.unit)),
    partsTable(column == null ? "Class" : "Group", parts, result),
  );
}

/**
 * Those that a check bears on come first, then those of the clean data.
 * @param {Run} run
 * @param {string} title
 * @param {Breakdown[]} breakdowns
 */
function breakdownSection(run, title, breakdowns) {
  const judged = new Set(breakdowns.filter((one) => isJudged(run, one)));
  const rank = (/** @type {Breakdown} */ one) =>
    (judged.has(one) ? 0 : 2) + Number(one.variant != null);
  const drawers = breakdowns
    .toSorted((a, b) => rank(a) - rank(b))
    .map((one) => () => breakdownCard(run, one));
  return drawers.length > 0 && section(title, gallery(drawers, BREAKDOWNS_SHOWN));
}

/** @param {Run} run */
export function breakdownSections(run) {
  const all = Object.entries(run.results)
    .flatMap(([key, result]) => breakdownsOf(key, result))
    .filter(({ values }) => Object.keys(values).length > 0);
  return [
    breakdownSection(
      run,
      "Groups",
      all.filter(({ column }) => column != null),
    ),
    breakdownSection(
      run,
      "Classes",
      all.filter(({ column }) => column == null),
    ),
  ];
}
