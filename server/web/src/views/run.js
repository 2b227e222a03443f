// One job: its progress until it ends, and then its run.
import { outcomeBadge } from "../base/badges.js";
import { card } from "../base/blocks.js";
import { el } from "../base/dom.js";
import { shortId } from "../base/format.js";
import { own } from "../base/lists.js";
import { cancelButton, downloadButton } from "../page/actions.js";
import { apiPath, getAll, getJson } from "../page/api.js";
import { keepRepeating } from "../page/live.js";
import { linkTo, redraw } from "../page/routes.js";
import { pageHeading, runHeading, runName } from "../run/labels.js";
import { runSections } from "../run/sections.js";
import { progressMeter, showProgress } from "./job-columns.js";
import { CHAMPION, championButton, waiveButton } from "./promotion.js";

/** Most jobs end within this, and are then shown with no glimpse of a progress bar. */
const JOB_WAIT_SECONDS = 1;

/**
 * @param {Job} job
 * @param {AbortSignal} signal
 */
function unfinishedJob(job, signal) {
  const progress = card(null, el("div", {}, outcomeBadge(job)), progressMeter());
  showProgress(progress, job);
  keepRepeating(signal, async () => {
    /** @type {Job} */
    const now = await getJson(apiPath("jobs", job.id), signal, { wait: JOB_WAIT_SECONDS });
    showProgress(progress, now);
    if (now.status !== job.status) {
      redraw();
    }
  });
  return [pageHeading(runName(job), `job ${job.id}`, cancelButton(job)), progress];
}

/**
 * @param {Run} run
 * @param {string} id
 * @param {Model | null} model
 */
function runActions(run, id, model) {
  const champion = own(model?.aliases, CHAMPION);
  const style = { class: "button" };
  /** @type {(label: string, name: string, attributes?: Attributes) => Content} */
  const exported = (label, name, attributes) =>
    downloadButton(label, apiPath("runs", id, name), `assay-${shortId(id)}-${name}`, attributes);
  return el(
    "div",
    { class: "toolbar" },
    el(
      "div",
      { class: "actions" },
      exported("Download report", "report.html", { class: "primary" }),
      exported("JUnit", "junit.xml"),
      exported("Markdown", "summary.md"),
      downloadButton("JSON", apiPath("runs", id), `assay-${shortId(id)}.json`),
    ),
    el(
      "div",
      { class: "actions" },
      champion === id && el("span", { class: "chip" }, "This run is the champion"),
      run.policy && linkTo("Its policy", "policy", run.policy, style),
      model && linkTo("Over time", "model", { name: model.name }, style),
      linkTo("Compare", "compare", { a: champion === id ? null : champion, b: id }, style),
      run.request && linkTo("Edit as a new job", "new", { from: id }, style),
      model && champion !== id && run.status === "completed" && championButton(model.name, id),
    ),
  );
}

/** @type {View} */
export async function runView({ query, signal }) {
  const id = query.get("id") ?? "";
  /** @type {Job} */
  const job = await getJson(apiPath("jobs", id), signal, { wait: JOB_WAIT_SECONDS });
  if (job.verdict == null) {
    return unfinishedJob(job, signal);
  }
  // The model only adds buttons, and a URL cannot name one that is called "..".
  const [run, samples, model] = await Promise.all([
    getJson(apiPath("runs", id), signal),
    getAll(apiPath("runs", id, "samples"), signal, { check: "all" }),
    job.model ? getJson(apiPath("models", job.model), signal).catch(() => null) : null,
  ]);
  return [
    el("div", { class: "stack" }, runHeading(run), runActions(run, id, model)),
    runSections(run, samples, (index) => waiveButton(run, index)),
  ];
}
