// A whole run, in the order that an auditor reads it. The report and the page both draw this.
import { button, note, section } from "../base/blocks.js";
import { counted, formatSetting } from "../base/format.js";
import { gallery } from "../base/table.js";
import { detailCard } from "../charts/detail.js";
import { breakdownSections } from "./breakdowns.js";
import { baselineSection } from "./changes.js";
import { failuresSection, showCheckSamples } from "./failures.js";
import { resultName } from "./labels.js";
import { valuesSection } from "./values.js";
import { digestsSection, protocolSection, warningsSection } from "./provenance.js";
import { robustnessSection } from "./robustness.js";
import { samplesSection } from "./samples.js";
import { verdictSection } from "./verdict.js";

const PLOTS_SHOWN = 24;

/**
 * A plot follows the settings of one metric, which is named if another's disagree.
 * @param {Run} run
 * @param {Detail} detail
 */
function plotCaption(run, detail) {
  const source = run.results[detail.result];
  const disagrees = (/** @type {Result} */ { config }) =>
    Object.keys(config).some(
      (name) =>
        name in source.config && formatSetting(config[name]) !== formatSetting(source.config[name]),
    );
  return [
    source.dataset !== "main" && `On ${source.dataset}.`,
    Object.values(run.results).some(disagrees) &&
      `With the settings of ${resultName(run, detail.result)}.`,
  ]
    .filter(Boolean)
    .join(" ");
}

/** @param {Run} run */
function plotsSection(run) {
  const drawers = Object.values(run.details ?? {}).map(
    (detail) => () => detailCard(detail, plotCaption(run, detail)),
  );
  return drawers.length > 0 && section("Plots", gallery(drawers, PLOTS_SHOWN));
}

/** @param {Check} check */
function samplesLabel({ samples_behind }) {
  return `See ${samples_behind ? counted(samples_behind, "sample") : "samples"}`;
}

/**
 * @param {Run} run
 * @param {Sample[]} allSamples those of checks that passed are not shown
 * @param {(check: number) => Content} [checkButton] one more for each check
 * @returns {Content}
 */
export function runSections(run, allSamples, checkButton) {
  const samples = allSamples.filter(
    ({ check }) => check == null || run.checks[check].verdict !== "pass",
  );
  const listed = new Set(samples.map(({ check }) => check));
  const checkButtons = (/** @type {number} */ check) => [
    listed.has(check) && button(samplesLabel(run.checks[check]), () => showCheckSamples(check)),
    checkButton?.(check),
  ];
  const hasRegressed = run.checks.some(
    (check) =>
      check.verdict === "fail" && (check.max_regression ?? check.max_regression_percent) != null,
  );
  return [
    verdictSection(run, checkButtons),
    hasRegressed && baselineSection(run),
    note(run.withheld),
    failuresSection(run, samples),
    valuesSection(run),
    robustnessSection(run),
    plotsSection(run),
    breakdownSections(run),
    !hasRegressed && baselineSection(run),
    samplesSection(run, samples),
    warningsSection(run),
    protocolSection(run),
    digestsSection(run),
  ];
}
