// Values by group and by class, on the clean data and under each variant.
import { card, note, section } from "../base/blocks.js";
import { formatName, formatNumber, withUnit } from "../base/format.js";
import { own } from "../base/lists.js";
import { gallery } from "../base/table.js";
import { EVERY, failedPlaces, judgementsByPlace, placeOf } from "./criteria.js";
import { resultName } from "./labels.js";
import { judgedPart, partsTable } from "./parts.js";

const BREAKDOWNS_SHOWN = 4;

/**
 * @typedef {object} Breakdown
 * @property {string} key the result's
 * @property {Breakdowns} predictionSet the clean result or one of its variants
 * @property {string} [variant]
 * @property {string} [column]
 * @property {boolean} byClass with a column, the classes within each group
 * @property {boolean} isJudged
 * @property {boolean} explainsFailure
 */

/**
 * Classes within groups are many, so they are shown only where a check bears on them.
 * @param {Run} run
 * @param {string} key
 * @returns {Breakdown[]}
 */
function breakdownsOf(run, key) {
  const result = run.results[key];
  const judged = run.checks
    .filter((check) => check.result === key)
    .map((check) => placeOf(check, result));
  const failed = failedPlaces(run, key);
  /** @type {[string | undefined, Breakdowns][]} */
  const predictionSets = [[undefined, result], ...Object.entries(result.variants ?? {})];
  return predictionSets.flatMap(([variant, predictionSet]) => {
    const here = judged.filter(
      (place) => place.variant === variant || (place.variant === EVERY && variant != null),
    );
    /** @type {(column: string | undefined, byClass: boolean) => Breakdown} */
    const breakdown = (column, byClass) => {
      const isJudged = here.some(
        (place) => place.column === column && (place.class != null) === byClass,
      );
      // The classes also explain a failure of the whole value.
      const explainsFailure = failed.some(
        (place) =>
          place.variant === variant &&
          place.column === column &&
          (column == null || (place.class != null) === byClass),
      );
      return { key, predictionSet, variant, column, byClass, isJudged, explainsFailure };
    };
    const columns = Object.keys(predictionSet.slices ?? {});
    return [
      ...(predictionSet.classes ? [breakdown(undefined, true)] : []),
      ...columns.map((column) => breakdown(column, false)),
      ...columns.map((column) => breakdown(column, true)).filter(({ isJudged }) => isJudged),
    ];
  });
}

/**
 * @param {Breakdowns} predictionSet
 * @param {Place} place
 * @returns {MetricValue | undefined}
 */
function valueAt(predictionSet, { column, group = "", class: className }) {
  const holder =
    column == null ? predictionSet : own(own(predictionSet.slices, column)?.groups, group);
  return className == null ? /** @type {MetricValue} */ (holder) : own(holder?.classes, className);
}

/**
 * @param {Breakdown} breakdown
 * @returns {Place[]}
 */
function placesIn({ predictionSet, variant, column, byClass }) {
  /** @type {[string | undefined, Pick<Breakdowns, "classes">][]} */
  const groups =
    column == null
      ? [[undefined, predictionSet]]
      : Object.entries(own(predictionSet.slices, column)?.groups ?? {});
  return groups.flatMap(([group, { classes = {} }]) =>
    (byClass ? Object.keys(classes) : [undefined]).map((name) => ({
      variant,
      column,
      group,
      class: name,
    })),
  );
}

/**
 * @param {Slice} slice
 * @param {string | null} unit
 */
function gapText({ gap, reason, best, worst }, unit) {
  if (gap == null) {
    return `No gap can be given: ${reason}.`;
  }
  const ends = best != null && worst != null && gap > 0;
  const between = ends ? `, between ${formatName(best)} and ${formatName(worst)}` : "";
  return `The gap is ${withUnit(formatNumber(gap), unit)}${between}.`;
}

/**
 * @param {Run} run
 * @param {Breakdown} breakdown
 */
function breakdownCard(run, breakdown) {
  const { key, predictionSet, variant, column, byClass } = breakdown;
  const result = run.results[key];
  const judgements = judgementsByPlace(run, key);
  const parts = placesIn(breakdown).map((place) => {
    const name = [place.group, place.class]
      .filter((one) => one != null)
      .map(formatName)
      .join(", ");
    const metricValue = valueAt(predictionSet, place) ?? { value: null };
    return judgedPart(
      name,
      metricValue,
      judgements(place),
      result.direction,
      valueAt(result, place)?.value,
    );
  });
  const by = [column, byClass && "class"].filter(Boolean).join(" and ");
  const slice = column != null && !byClass && own(predictionSet.slices, column);
  return card(
    `${resultName(run, key)} by ${by}${variant == null ? "" : `, under ${variant}`}`,
    note(slice && gapText(slice, result.unit)),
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
  const rank = (/** @type {Breakdown} */ one) =>
    (one.isJudged ? 0 : 2) + Number(one.variant != null);
  const drawers = breakdowns
    .toSorted((a, b) => rank(a) - rank(b))
    .map((one) => () => breakdownCard(run, one));
  const leading = breakdowns.filter((one) => one.isJudged || one.variant == null).length;
  return (
    drawers.length > 0 && section(title, gallery(drawers, Math.min(leading || 1, BREAKDOWNS_SHOWN)))
  );
}

/** @param {Run} run */
function allBreakdowns(run) {
  return Object.keys(run.results).flatMap((key) => breakdownsOf(run, key));
}

/**
 * Those with a failed row come first.
 * @param {Run} run
 */
export function failingBreakdownCards(run) {
  return allBreakdowns(run)
    .filter(({ explainsFailure }) => explainsFailure)
    .sort((a, b) => Number(b.isJudged) - Number(a.isJudged))
    .map((one) => () => breakdownCard(run, one));
}

/**
 * Leaves out the tables that failingBreakdownCards() gives.
 * @param {Run} run
 */
export function breakdownSections(run) {
  const all = allBreakdowns(run).filter(({ explainsFailure }) => !explainsFailure);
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
