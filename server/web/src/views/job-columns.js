// Table columns for lists of jobs.
import { outcomeBadge, policyChip, tagChips } from "../base/badges.js";
import { note } from "../base/blocks.js";
import { el } from "../base/dom.js";
import { formatDuration, formatTime, formatUnrounded, shortId } from "../base/format.js";
import { linkTo } from "../page/routes.js";
import { runName, valueText } from "../run/labels.js";

const VALUES_IN_A_ROW = 3;
const LIKELY_LIMIT_DIGITS = 3;

/** @param {string} id */
export function runLink(id) {
  return linkTo(el("code", {}, shortId(id)), "run", { id });
}

/**
 * A list of jobs has no limits to hold a value apart from. So a failed run's values are never rounded,
 * and no other value is rounded to a short number such as 0.8, which may well be its limit.
 * @param {number | null} value
 * @param {Verdict | null} verdict
 */
function rowValue(value, verdict) {
  if (value == null) {
    return valueText(value);
  }
  return verdict === "fail"
    ? el("span", { title: value }, formatUnrounded(value))
    : valueText(value, null, [Number(value.toPrecision(LIKELY_LIMIT_DIGITS))]);
}

/** @param {Job} job */
function valuesCell({ values, error, verdict }) {
  if (error) {
    return el("p", { class: "note clipped" }, error.detail ?? error.title);
  }
  const all = Object.entries(values);
  const shown = all
    .slice(0, VALUES_IN_A_ROW)
    .map(([key, value]) =>
      el("li", {}, el("span", {}, key), " ", el("b", {}, rowValue(value, verdict))),
    );
  const rest = all.length - shown.length;
  return el(
    "ul",
    { class: "settings" },
    shown,
    rest > 0 && el("li", {}, el("span", {}, `+${rest} more`)),
  );
}

/** @type {Column<Job>[]} */
export const JOB_IDENTITY_COLUMNS = [
  { head: "Status", cell: outcomeBadge, style: "fit" },
  {
    head: "Model",
    cell: (job) =>
      el(
        "div",
        { class: "actions" },
        linkTo(runName(job), "run", { id: job.id }),
        policyChip(job.policy),
        tagChips(job.tags),
      ),
    style: "name",
  },
];

/**
 * @param {string} timeHead
 * @param {"created_at" | "finished_at"} time the one that the list is in order of
 * @returns {Column<Job>[]}
 */
export function endedJobColumns(timeHead, time) {
  return [
    ...JOB_IDENTITY_COLUMNS,
    { head: "Values", cell: valuesCell, style: "wide third" },
    {
      head: "Took",
      cell: ({ duration_seconds }) =>
        note(duration_seconds != null && formatDuration(duration_seconds)),
      style: "number wide",
    },
    {
      head: timeHead,
      cell: (job) =>
        note([
          formatTime(job[time] ?? job.created_at),
          job.submitted_by && [el("br"), `by ${job.submitted_by}`],
        ]),
      style: "time",
    },
  ];
}

export function progressMeter() {
  return el(
    "div",
    { class: "meter" },
    el("progress", { "aria-label": "Progress" }),
    el("p", { class: "note" }),
  );
}

/**
 * @param {Element} holder an element with a progressMeter() inside
 * @param {Job} job
 */
export function showProgress(holder, { status, progress, stage }) {
  holder.querySelector("progress")?.setAttribute("value", String(progress));
  const done = `${Math.floor(progress * 100)}%${stage ? ` · ${stage}` : ""}`;
  const words = status === "queued" ? "Waiting for a worker" : done;
  holder.querySelector(".meter .note")?.replaceChildren(words);
}
