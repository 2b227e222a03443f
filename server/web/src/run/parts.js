// A table of one metric's values by class, group or variant, with a dot plot in each row.
import { VERDICT_RANK, verdictBadge } from "../base/badges.js";
import { note } from "../base/blocks.js";
import { svg } from "../base/dom.js";
import { formatExact, formatNumber } from "../base/format.js";
import { dataTable } from "../base/table.js";
import { axisAround } from "../charts/axis.js";
import { legend, legendEntry } from "../charts/plot.js";
import { partStrip, stripScale } from "../charts/strips.js";
import { goodness, valueLimits, worstVerdict } from "./criteria.js";
import { rangeText, valueText } from "./labels.js";

const PARTS_SHOWN = 12;
const FAILED_PARTS_SHOWN = 50;
const AXIS_MARGIN = 0.03;

/**
 * Joins a value with the judgements of the checks on it.
 * @param {string} name
 * @param {MetricValue} metricValue
 * @param {{check: Check, judgement: Judgement}[]} judgements
 * @param {Direction} direction
 * @param {number | null | undefined} clean the same value before any transform
 * @returns {Part}
 */
export function judgedPart(name, metricValue, judgements, direction, clean) {
  // The interval of a degradation or a regression is not on the metric's scale.
  const onValue = judgements.filter(({ check }) => (check.min ?? check.max) != null);
  return {
    ...metricValue,
    name,
    degradationLimits: judgements.flatMap(({ check }) => check.max_degradation_percent ?? []),
    verdict: worstVerdict(judgements.map(({ judgement }) => judgement)),
    interval: onValue.find(({ judgement }) => judgement.interval)?.judgement.interval,
    limits: judgements.flatMap(({ check }) => valueLimits(check, direction, clean)),
  };
}

/**
 * Failed parts, then undecided ones, then the rest from the worst value to the best.
 * @template {Part} T
 * @param {T[]} parts
 * @param {Direction} direction
 */
function worstFirst(parts, direction) {
  const rank = (/** @type {Part} */ part) => VERDICT_RANK[part.verdict ?? "pass"];
  return parts.toSorted(
    (a, b) =>
      rank(a) - rank(b) ||
      Number(a.value == null) - Number(b.value == null) ||
      goodness(a.value, direction) - goodness(b.value, direction),
  );
}

/**
 * Dots need no zero, but the axis stays wide enough that a tiny gap looks tiny.
 * @param {Part[]} parts
 * @param {Result["range"]} range
 */
function partsAxis(parts, [least, most]) {
  const margins = parts.flatMap(({ value }) =>
    value == null
      ? []
      : [1 - AXIS_MARGIN, 1 + AXIS_MARGIN].map((factor) =>
          Math.min(Math.max(value * factor, least ?? -Infinity), most ?? Infinity),
        ),
  );
  const marks = parts.flatMap(({ value, limits, interval }) => [
    value,
    interval?.lower,
    interval?.upper,
    ...limits,
  ]);
  return axisAround([...margins, ...marks]);
}

/** @param {Part[]} parts */
function partsLegend(parts) {
  const limits = [...new Set(parts.flatMap((part) => part.limits))];
  const confidence = parts.find((part) => part.interval)?.interval?.confidence;
  const entries = legend(
    limits.length > 0 &&
      legendEntry(
        svg("path", { class: "line limit", d: "M0-7v14" }),
        limits.length === 1 ? `Limit, ${formatNumber(limits[0])}` : "Limit",
      ),
    confidence != null &&
      legendEntry(
        svg("path", { class: "interval", d: "M-9 0h18" }),
        `Bounds, each at confidence ${formatExact(confidence)}`,
      ),
  );
  entries.classList.add("wide");
  return entries;
}

/**
 * @param {string} head what the parts are
 * @param {Part[]} parts
 * @param {Result} result
 */
export function partsTable(head, parts, { direction, unit, range }) {
  const axis = partsAxis(parts, range);
  const failed = parts.filter(({ verdict }) => verdict === "fail").length;
  const hasDegradation = parts.some((part) => part.degradation_percent !== undefined);
  const table = dataTable(
    [
      {
        head,
        cell: ({ name, reason, warnings = [] }) => [
          name,
          note(reason),
          warnings.map(({ code }) => note(`warning ${code}`)),
        ],
        style: "name",
      },
      { head: stripScale(axis), cell: (part) => partStrip(axis, part), style: "drawing wide" },
      {
        head: "Value",
        cell: ({ value, limits, interval }) => [
          valueText(value, unit, limits),
          interval && note(rangeText(interval.lower, interval.upper)),
        ],
        style: "number",
      },
      hasDegradation && {
        head: "Degradation",
        cell: (part) => valueText(part.degradation_percent, "%", part.degradationLimits),
        style: "number",
      },
      {
        head: "Samples",
        cell: ({ samples }) => formatNumber(samples),
        style: "number wide",
      },
      parts.some(({ verdict }) => verdict) && {
        head: "Verdict",
        cell: ({ verdict }) => verdict && verdictBadge(verdict),
        style: "fit",
      },
    ],
    worstFirst(parts, direction),
    {
      first: Math.max(PARTS_SHOWN, Math.min(failed, FAILED_PARTS_SHOWN)),
      nameOf: ({ name }) => name,
    },
  );
  return [table, partsLegend(parts)];
}
