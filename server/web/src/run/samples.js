// Lists of samples: those behind a check, the worst of each metric, and those that a variant broke.
import { card, note, section } from "../base/blocks.js";
import { el } from "../base/dom.js";
import { counted, formatName, formatNumber, formatSetting, humanize } from "../base/format.js";
import { groupBy, keysOf, own } from "../base/lists.js";
import { dataTable, drawInSteps } from "../base/table.js";
import { samplePicture, shapesLegend } from "../charts/shapes.js";
import { failedPlaces } from "./criteria.js";
import { resultName } from "./labels.js";

const SAMPLES_SHOWN = 10;
const PICTURES_SHOWN = 8;
const PAIRS_SHOWN = 4;
const SAMPLE_LISTS_SHOWN = 2;

/**
 * Whole numbers may be ids, years or classes, which must not be regrouped.
 * @param {unknown} value
 */
function formatFact(value) {
  const isFraction = typeof value === "number" && !Number.isInteger(value);
  return isFraction ? formatNumber(value, 6) : formatSetting(value ?? "");
}

/**
 * @param {Sample[]} samples
 * @param {string} fact
 * @returns {Column<Sample>}
 */
function factColumn(samples, fact) {
  const isNumeric = samples.some(({ facts }) => typeof own(facts, fact) === "number");
  return {
    head: humanize(fact),
    cell: ({ facts }) => formatFact(own(facts, fact)),
    style: isNumeric ? "number" : "name",
  };
}

/**
 * What a sample is compared with: its clean self, or the champion's predictions.
 * @param {Sample} sample
 */
function earlierSide(sample) {
  return sample.kind === "regressed"
    ? {
        label: "Champion",
        loss: sample.champion_loss,
        shapes: sample.champion_shapes,
        thumbnail: sample.thumbnail,
      }
    : {
        label: "Clean",
        loss: sample.clean_loss,
        shapes: sample.clean_shapes,
        thumbnail: sample.clean_thumbnail,
      };
}

/** @param {Sample[]} samples */
function samplesTable(samples) {
  const earlier = earlierSide(samples[0]);
  const table = dataTable(
    [
      { head: "Sample", cell: ({ id }) => id, style: "name" },
      earlier.loss !== undefined && {
        head: `${earlier.label} loss`,
        cell: (sample) => formatNumber(earlierSide(sample).loss),
        style: "number",
      },
      { head: "Loss", cell: ({ loss }) => el("strong", {}, formatNumber(loss)), style: "number" },
      ...keysOf(samples.map(({ facts }) => facts)).map((fact) => factColumn(samples, fact)),
    ],
    samples,
    { first: SAMPLES_SHOWN },
  );
  return el("div", { class: "dense" }, table);
}

/** @param {Sample} sample */
function isDrawnTwice({ clean_shapes, clean_thumbnail, champion_shapes }) {
  return Boolean(clean_shapes ?? clean_thumbnail ?? champion_shapes);
}

/** @param {Sample} sample */
function drawnSample(sample) {
  const { id, loss, variant, shapes, shapes_omitted, thumbnail, facts } = sample;
  const earlier = earlierSide(sample);
  const isPair = isDrawnTwice(sample);
  const before = earlier.loss === undefined ? "" : `${formatNumber(earlier.loss)} → `;
  // The picture's caption has the counts, unless some shapes are not drawn.
  const isCaptioned = (/** @type {unknown} */ value) =>
    shapes && !shapes_omitted && Number.isInteger(value);
  const details = Object.entries(facts)
    .filter(([, value]) => formatFact(value) !== "" && !isCaptioned(value))
    .map(([name, value]) => `${humanize(name)}: ${formatFact(value)}`);
  return el(
    "li",
    {},
    el(
      "p",
      {},
      el("strong", {}, /^\d+$/.test(id) ? `Sample ${id}` : id),
      " ",
      el("span", { class: "note" }, `loss ${before}${formatNumber(loss)}`),
    ),
    el(
      "div",
      { class: "pictures" },
      isPair && samplePicture(sample, earlier.label, earlier.shapes, earlier.thumbnail),
      (shapes ?? thumbnail) &&
        samplePicture(sample, variant ?? (isPair ? "This run" : ""), shapes, thumbnail),
    ),
    note(details.join(" · ")),
    note(shapes_omitted ? `${counted(shapes_omitted, "more shape")} not drawn.` : ""),
  );
}

/** @param {Sample[]} samples */
function samplesGallery(samples) {
  const hasPairs = samples.some(isDrawnTwice);
  const host = el("ul", { class: hasPairs ? "drawn-samples pairs" : "drawn-samples" });
  const more = drawInSteps(
    host,
    samples,
    drawnSample,
    hasPairs ? PAIRS_SHOWN : PICTURES_SHOWN,
    "samples",
  );
  return [samples.some(({ shapes }) => shapes) && shapesLegend(), host, more];
}

/**
 * @param {Run} run
 * @param {Sample} sample
 */
function listTitle(run, { kind, result, variant, group, class: className }) {
  const lead = {
    worst: variant == null ? "Worst" : `Worst under ${variant}`,
    broken: `Broken by ${variant}`,
    regressed: "Worse than the champion",
  }[kind];
  const narrowed = [
    resultName(run, result),
    className != null && `class ${formatName(className)}`,
    group != null && `group ${formatName(group)}`,
  ];
  return `${lead}: ${narrowed.filter(Boolean).join(", ")}`;
}

/**
 * Runs from before totals were kept say nothing of one.
 * @param {Sample[]} samples
 */
function totalText(samples) {
  const { total } = samples[0];
  if (total == null) {
    return "";
  }
  const kept = total > samples.length ? `, of which the run keeps the worst ${samples.length}` : "";
  return `${counted(total, "sample")}${kept}. `;
}

/**
 * @param {Run} run
 * @param {Sample[]} samples one list, worst first
 */
function sampleListCard(run, samples) {
  const { check, loss_is } = samples[0];
  const isDrawn = samples.some(({ shapes, thumbnail }) => shapes ?? thumbnail);
  const element = card(
    listTitle(run, samples[0]),
    note(`${totalText(samples)}Loss: ${loss_is}.`),
    isDrawn ? samplesGallery(samples) : samplesTable(samples),
  );
  if (check != null) {
    element.dataset.check = String(check);
    element.querySelector("h3")?.setAttribute("tabindex", "-1");
  }
  return element;
}

/** @param {Sample[]} samples */
function sampleLists(samples) {
  const lists = groupBy(samples, (one) =>
    JSON.stringify([one.check, one.kind, one.result, one.variant, one.class, one.group]),
  );
  return [...lists.values()];
}

/**
 * The lists that belong to a check, those of failed checks first.
 * @param {Run} run
 * @param {Sample[]} samples
 */
export function checkSampleCards(run, samples) {
  const hasFailed = (/** @type {Sample[]} */ [{ check }]) =>
    Number(run.checks[check ?? 0].verdict === "fail");
  return sampleLists(samples.filter(({ check }) => check != null))
    .sort((a, b) => hasFailed(b) - hasFailed(a))
    .map((list) => () => sampleListCard(run, list));
}

/**
 * The lists that belong to no check. In a run that has no lists for its checks, as older runs do
 * not, those of a variant that failed come first.
 * @param {Run} run
 * @param {Sample[]} samples
 */
export function samplesSection(run, samples) {
  const lists = sampleLists(samples.filter(({ check }) => check == null));
  if (samples.every(({ check }) => check == null)) {
    const hasFailed = (/** @type {Sample[]} */ [{ result, variant }]) =>
      Number(
        failedPlaces(run, result).some((place) => variant == null || place.variant === variant),
      );
    lists.sort((a, b) => hasFailed(b) - hasFailed(a));
  }
  const host = el("div", { class: "stack" });
  const more = drawInSteps(
    host,
    lists,
    (list) => sampleListCard(run, list),
    SAMPLE_LISTS_SHOWN,
    "lists",
  );
  return lists.length > 0 && section("Worst samples", host, more);
}
