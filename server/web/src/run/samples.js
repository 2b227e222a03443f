// The samples behind a bad value.
import { card, note, section } from "../base/blocks.js";
import { el } from "../base/dom.js";
import { formatNumber, formatSetting, humanize } from "../base/format.js";
import { groupBy, keysOf, own } from "../base/lists.js";
import { dataTable, drawInSteps } from "../base/table.js";
import { resultName } from "./labels.js";

const SAMPLES_SHOWN = 10;
const SAMPLE_LISTS_SHOWN = 2;

/**
 * @param {Sample[]} samples
 * @param {string} fact
 * @returns {Column<Sample>}
 */
function factColumn(samples, fact) {
  const cell = (/** @type {Sample} */ { facts }) => {
    const value = own(facts, fact) ?? "";
    // Whole numbers may be ids, years or classes, which must not be regrouped.
    const isFraction = typeof value === "number" && !Number.isInteger(value);
    return isFraction ? formatNumber(value, 6) : formatSetting(value);
  };
  const isNumeric = samples.some(({ facts }) => typeof own(facts, fact) === "number");
  return { head: humanize(fact), cell, style: isNumeric ? "number" : "name" };
}

/**
 * @param {Run} run
 * @param {Sample[]} samples one list, worst first
 */
function sampleListCard(run, samples) {
  const { kind, result, variant, loss_is } = samples[0];

  const title = kind === "broken" ? `Broken by ${variant}` : "Worst";
  const table = dataTable(
    [
      { head: "Sample", cell: ({ id }) => id, style: "name" },
      kind === "broken" && {
        head: "Clean loss",
        cell: ({ clean_loss }) => formatNumber(clean_loss),
        style: "number",
      },
      { head: "Loss", cell: ({ loss }) => el("strong", {}, formatNumber(loss)), style: "number" },
      ...keysOf(samples.map(({ facts }) => facts)).map((fact) => factColumn(samples, fact)),
    ],
    samples,
    { first: SAMPLES_SHOWN },
  );
  return card(
    `${title}: ${resultName(run, result)}`,
    note(`Loss: ${loss_is}.`),
    el("div", { class: "dense" }, table),
  );
}

/**
 * Lists that explain a failed check come first.
 * @param {Run} run
 * @param {Sample} sample
 */
function listRank({ checks }, { result, variant }) {
  const judgements = checks
    .filter((check) => check.result === result)
    .flatMap((check) => check.parts ?? [check]);
  const isBehindFailure = judgements.some(
    (one) => one.verdict === "fail" && (variant == null || one.variant === variant),
  );
  return Number(!isBehindFailure);
}

/**
 * @param {Run} run
 * @param {Sample[]} samples
 */
export function samplesSection(run, samples) {
  if (samples.length === 0) {
    return null;
  }
  const lists = groupBy(samples, ({ kind, result, variant }) =>
    JSON.stringify([kind, result, variant]),
  );
  const host = el("div", { class: "stack" });
  const more = drawInSteps(
    host,
    [...lists.values()].sort((a, b) => listRank(run, a[0]) - listRank(run, b[0])),
    (list) => sampleListCard(run, list),
    SAMPLE_LISTS_SHOWN,
    "lists",
  );
  return section("Worst samples", host, more);
}
