// Names and headings for runs, results and values.
import { policyChip, tagChips } from "../base/badges.js";
import { el } from "../base/dom.js";
import { formatApart, formatDuration, formatNumber, formatTime, withUnit } from "../base/format.js";
import { own } from "../base/lists.js";

/** @param {Pick<Identity, "model" | "model_version">} run */
export function runName({ model, model_version }) {
  return (model ?? "Unnamed model") + (model_version ? `, version ${model_version}` : "");
}

/**
 * @param {Run} run
 * @param {Content} [actions]
 */
export function runHeading(run, actions) {
  const facts = [
    run.finished_at && formatTime(run.finished_at),
    run.duration_seconds != null && `took ${formatDuration(run.duration_seconds)}`,
    run.submitted_by && `submitted by ${run.submitted_by}`,
    run.id && `run ${run.id}`,
  ];
  const line = facts.filter(Boolean).map((fact) => el("span", {}, fact));
  return pageHeading(runName(run), [line, policyChip(run.policy), tagChips(run.tags)], actions);
}

/**
 * @param {string} title
 * @param {Content} [subtitle]
 * @param {Content} [actions]
 */
export function pageHeading(title, subtitle, actions) {
  return el(
    "header",
    { class: "heading" },
    el("div", {}, el("h1", { tabindex: -1 }, title), el("p", { class: "subtitle" }, subtitle)),
    actions ? el("div", { class: "actions" }, actions) : null,
  );
}

/**
 * The metric's name, with the result's key where the job chose one of its own.
 * @param {Run} run
 * @param {string} key
 */
export function resultName(run, key) {
  const result = own(run.results, key);
  if (!result) {
    return key;
  }
  return result.metric.endsWith(`.${key}`)
    ? result.display_name
    : `${result.display_name} (${key})`;
}

/**
 * A rounded value, which shows every digit on hover.
 * @param {number | null | undefined} value
 * @param {string | null} [unit]
 * @param {number[]} [limits] what it must not be mistaken for
 */
export function valueText(value, unit, limits = []) {
  if (value == null) {
    return el("span", { class: "missing" }, "n/a");
  }
  return el("span", { title: value }, withUnit(formatApart(value, limits), unit));
}

/**
 * @param {number | null} lower null where it is open
 * @param {number | null} upper
 */
export function rangeText(lower, upper) {
  return `${lower == null ? "−∞" : formatNumber(lower)} to ${upper == null ? "∞" : formatNumber(upper)}`;
}

/** @param {Direction} direction */
export function directionText(direction) {
  return direction.replaceAll("_", " ");
}
