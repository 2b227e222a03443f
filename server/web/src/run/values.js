// A run's tables of checks, datasets and metric values.
import { verdictBadge } from "../base/badges.js";
import { card, cardGrid, factList, note, section } from "../base/blocks.js";
import { el } from "../base/dom.js";
import { formatApart, formatNumber, formatSetting, humanize } from "../base/format.js";
import { own } from "../base/lists.js";
import { dataTable } from "../base/table.js";
import { checkUnit, statedLimits } from "./criteria.js";
import { directionText, rangeText, resultName, valueText } from "./labels.js";

/**
 * @param {Check} check
 * @param {Result | undefined} result
 */
function observedCell(check, result) {
  const { observed, interval, pass_rate = null, min_pass_rate, parts = [] } = check;
  return [
    parts.length > 1 && el("span", { class: "note" }, "worst "),
    el("strong", {}, valueText(observed, checkUnit(check, result), statedLimits(check))),
    note(interval && rangeText(interval.lower, interval.upper)),
    note(min_pass_rate != null && `pass rate ${formatApart(pass_rate, [min_pass_rate])}`),
  ];
}

/** @param {Run} run */
function checksCard(run) {
  const resultOf = (/** @type {Check} */ check) => own(run.results, check.result);
  const table = dataTable(
    [
      {
        head: "Metric",
        cell: (check) => [
          check.name ?? resultName(run, check.result),
          note((check.name != null || check.subject !== check.result) && check.subject),
        ],
        style: "name",
      },
      {
        head: "Samples",
        cell: ({ samples }) => samples != null && formatNumber(samples),
        style: "number wide",
      },
      {
        head: "Criterion",
        cell: ({ criterion, interval }) => [criterion, note(interval?.method)],
        style: "name",
      },
      { head: "Observed", cell: (check) => observedCell(check, resultOf(check)), style: "number" },
      { head: "Verdict", cell: (check) => verdictBadge(check.verdict), style: "fit" },
    ],
    run.checks,
  );
  return card("Criteria", table);
}

/** Kept for later runs to compare with. "Complete: false" would read as a fault of the data. */
const COMPARISON_FACTS = ["complete", "units_with_predictions"];

/**
 * @param {Run} run
 * @param {string} name
 */
function datasetText({ datasets, sample }, name) {
  const { units, count, count_before_sampling, ...facts } = own(datasets, name) ?? {};
  const drawn =
    sample && name === "main"
      ? `, drawn from ${formatNumber(count_before_sampling)} with seed ${sample.seed}`
      : "";
  const rest = Object.entries(facts)
    .filter(([fact]) => !COMPARISON_FACTS.includes(fact))
    .map(
      ([fact, value]) =>
        `${humanize(fact)}: ${typeof value === "number" ? formatNumber(value) : formatSetting(value)}`,
    );
  return [
    `${humanize(units ?? "samples")}: ${formatNumber(count)}${drawn}`,
    note(rest.join(" · ")),
  ];
}

/** @param {Run} run */
function samplesCard(run) {
  const names = Object.keys(run.datasets ?? {});
  const label = (/** @type {string} */ name) => (name === "main" ? "Main dataset" : name);
  const facts = factList(names.map((name) => [label(name), datasetText(run, name)]));
  return names.length > 0 && card("Samples", facts);
}

/**
 * @param {Run} run
 * @param {string} key
 */
function resultCell(run, key) {
  const { direction, dataset, companion_of, reason, doubt, warnings = [] } = run.results[key];
  const remarks = [
    directionText(direction),
    dataset !== "main" && `on ${dataset}`,
    companion_of && `shown beside ${companion_of}`,
  ];
  const aside = el("span", { class: "note aside" }, remarks.filter(Boolean).join(", "));
  return [
    el("span", { class: "lead" }, resultName(run, key)),
    " ",
    aside,
    note(reason ?? doubt),
    warnings.map(({ message }) => note(message)),
  ];
}

/**
 * @param {Run} run
 * @param {Result["kind"]} kind
 */
function valuesCard(run, kind) {
  const rows = Object.entries(run.results)
    .filter(([, result]) => result.kind === kind)
    .map(([key, result]) => ({
      ...result,
      key,
      checks: run.checks.filter((check) => check.result === key),
    }));
  if (rows.length === 0) {
    return null;
  }
  const table = dataTable(
    [
      { head: "Metric", cell: ({ key }) => resultCell(run, key), style: "name" },
      { head: "Samples", cell: ({ samples }) => formatNumber(samples), style: "number wide" },
      {
        head: "Value",
        cell: ({ value, unit, checks }) =>
          el("strong", {}, valueText(value, unit, checks.flatMap(statedLimits))),
        style: "number",
      },
      run.checks.length > 0 && {
        head: "Its checks",
        cell: ({ verdict, checks }) => (checks.length > 0 ? verdictBadge(verdict) : note("none")),
        style: "fit",
      },
    ],
    rows,
  );
  return card(`${humanize(kind)} metrics`, table);
}

/** @param {Run} run */
export function valuesSection(run) {
  if (Object.keys(run.results).length === 0) {
    return null;
  }
  const score =
    run.score != null &&
    `Score ${formatNumber(run.score)}: the weighted mean of the metrics that have a finite range, ` +
      "each scaled so that 1 is best. It plays no part in the verdict.";
  return section(
    "What was measured",
    run.checks.length > 0 && checksCard(run),
    samplesCard(run),
    cardGrid(valuesCard(run, "task"), valuesCard(run, "operational")),
    note(score),
  );
}
