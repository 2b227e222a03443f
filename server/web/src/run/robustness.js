// How each metric holds up under the variants.
import { card, note, section } from "../base/blocks.js";
import { formatNumber, withUnit } from "../base/format.js";
import { gallery } from "../base/table.js";
import { axisAround } from "../charts/axis.js";
import { lineChart } from "../charts/lines.js";
import { failedPlaces, goodness, judgementsByPlace, placeOf, valueLimits } from "./criteria.js";
import { resultName } from "./labels.js";
import { judgedPart, partsTable } from "./parts.js";

const ROBUSTNESS_CARDS_SHOWN = 4;

/**
 * One curve for each transform that has numbered severities, starting from the clean value. The
 * most harmful come first.
 * @param {Result} result
 * @returns {Series[]}
 */
function severitySeries({ robustness, direction, value: clean }) {
  return Object.entries(robustness?.transforms ?? {})
    .sort(([, a], [, b]) => goodness(a.mean, direction) - goodness(b.mean, direction))
    .map(([name, { points }]) => ({
      name,
      points: points.flatMap(({ severity, value }) =>
        typeof severity === "number" ? [{ x: severity, y: value }] : [],
      ),
    }))
    .filter(({ points }) => points.some(({ y }) => y != null))
    .map(({ name, points }) => ({
      name,
      points: [{ x: 0, y: clean }, ...points].sort((a, b) => a.x - b.x),
    }));
}

/**
 * The limits on the variants' whole values.
 * @param {Run} run
 * @param {string} key
 * @returns {Limit[]}
 */
function variantLimits(run, key) {
  const result = run.results[key];
  return run.checks.flatMap((check) => {
    const place = placeOf(check, result);
    if (check.result !== key || place.variant == null || (place.class ?? place.column) != null) {
      return [];
    }
    const label = `Limit on ${check.subject}: ${check.criterion}`;
    return valueLimits(check, result.direction, result.value).map((value) => ({ value, label }));
  });
}

/**
 * @param {Run} run
 * @param {string} key
 * @param {Series[]} series
 */
function severityCard(run, key, series) {
  const severities = series.flatMap(({ points }) => points.map(({ x }) => x));
  const xAxis = axisAround(severities);
  if (severities.every(Number.isInteger)) {
    xAxis.ticks = xAxis.ticks.filter(({ at }) => Number.isInteger(at));
  }
  const labels = { x: "Severity (0 is the clean data)", y: run.results[key].display_name };
  const chart = lineChart({ series, labels, xAxis, limits: variantLimits(run, key) });
  return card(`${resultName(run, key)} against severity`, chart);
}

/** @param {Result} result */
function robustnessText({ value, unit, robustness }) {
  const clean = `The clean value is ${withUnit(formatNumber(value), unit)}.`;
  if (robustness?.mean_corrupted == null || robustness.ratio_to_clean == null) {
    return clean;
  }
  const mean = withUnit(formatNumber(robustness.mean_corrupted), unit);
  const share = formatNumber(robustness.ratio_to_clean * 100, 3);
  return `${clean} The variants average ${mean}, or ${share}% of that.`;
}

/**
 * @param {Run} run
 * @param {string} key
 */
function variantsCard(run, key) {
  const result = run.results[key];
  const judgements = judgementsByPlace(run, key);
  const parts = Object.entries(result.variants ?? {}).map(([name, variant]) =>
    judgedPart(name, variant, judgements({ variant: name }), result.direction, result.value),
  );
  return card(
    `${resultName(run, key)} by variant`,
    note(robustnessText(result)),
    partsTable("Variant", parts, result),
  );
}

/**
 * @param {Run} run
 * @param {string} key
 */
function hasFailedVariant(run, key) {
  return failedPlaces(run, key).some(
    (place) => place.variant != null && (place.class ?? place.column) == null,
  );
}

/** @param {Run} run */
export function failingVariantCards(run) {
  return Object.keys(run.results)
    .filter((key) => hasFailedVariant(run, key))
    .map((key) => () => variantsCard(run, key));
}

/**
 * Leaves out the tables that failingVariantCards() gives.
 * @param {Run} run
 */
export function robustnessSection(run) {
  const isLimited = (/** @type {string} */ key) => Number(variantLimits(run, key).length > 0);
  const drawers = Object.keys(run.results)
    .filter((key) => Object.keys(run.results[key].variants ?? {}).length > 0)
    .sort((a, b) => isLimited(b) - isLimited(a))
    .flatMap((key) => {
      const series = severitySeries(run.results[key]);
      return [
        ...(series.length > 0 ? [() => severityCard(run, key, series)] : []),
        ...(hasFailedVariant(run, key) ? [] : [() => variantsCard(run, key)]),
      ];
    });
  return drawers.length > 0 && section("Robustness", gallery(drawers, ROBUSTNESS_CARDS_SHOWN));
}
