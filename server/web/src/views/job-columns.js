// Table columns for lists of jobs.
import { outcomeBadge, tagChips } from "../base/badges.js";
import { note } from "../base/blocks.js";
import { el } from "../base/dom.js";
import { formatDuration, formatTime, shortId } from "../base/format.js";
import { linkTo } from "../page/routes.js";
import { runName, valueText } from "../run/labels.js";

const VALUES_IN_A_ROW = 3;

/** @param {string} id */
export function runLink(id) {
  return linkTo(el("code", {}, shortId(id)), "run", { id });
}

/** @param {Job} job */
function valuesCell({ values, error }) {
  if (error) {
    return el("p", { class: "note clipped" }, error.detail ?? error.title);
  }
  const all = Object.entries(values);
  const shown = all
    .slice(0, VALUES_IN_A_ROW)
    .map(([key, value]) => el("li", {}, el("span", {}, key), " ", el("b", {}, valueText(value))));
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
        tagChips(job.tags),
      ),
    style: "name",
  },
];

/** @type {Column<Job>[]} */
export const ENDED_JOB_COLUMNS = [
  ...JOB_IDENTITY_COLUMNS,
  { head: "Values", cell: valuesCell, style: "wide third" },
  {
    head: "Took",
    cell: ({ duration_seconds }) =>
      note(duration_seconds != null && formatDuration(duration_seconds)),
    style: "number wide",
  },
  { head: "Submitted", cell: ({ created_at }) => note(formatTime(created_at)), style: "time" },
];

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
