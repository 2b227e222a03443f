// The models, and one model's metric over time.
import { card, note, section } from "../base/blocks.js";
import { el } from "../base/dom.js";
import { counted, formatNumber, formatTime } from "../base/format.js";
import { own } from "../base/lists.js";
import { dataTable } from "../base/table.js";
import { trendChart } from "../charts/trend.js";
import { apiPath, getAll, getJson } from "../page/api.js";
import { inputRow, submittingDropdown } from "../page/inputs.js";
import { addressOf, goTo, linkTo } from "../page/routes.js";
import { directionText, pageHeading, valueText } from "../run/labels.js";
import { modelEventsSection } from "./events.js";
import { pager } from "./history.js";
import { runLink } from "./job-columns.js";
import { CHAMPION, championButton, removeAliasButton } from "./promotion.js";

const MODELS_SHOWN = 50;
const TREND_LENGTHS = ["50", "200", "1000"];
const TREND_ROWS_SHOWN = 20;

/** Words and not badges, which would be taken for the verdict of the whole run. */
const METRIC_VERDICTS = { pass: "within its limits", fail: "beyond a limit", na: "not judged" };

/** @type {View} */
export async function modelsView({ signal }) {
  /** @type {Model[]} */
  const models = await getAll(apiPath("models"), signal);
  const championCell = (/** @type {Model} */ { aliases }) => {
    const champion = own(aliases, CHAMPION);
    return champion ? runLink(champion) : note("none");
  };
  const table = dataTable(
    [
      { head: "Model", cell: ({ name }) => linkTo(name, "model", { name }), style: "name" },
      { head: "Runs", cell: ({ runs }) => formatNumber(runs), style: "number" },
      { head: "Champion", cell: championCell },
      {
        head: "Latest run",
        cell: ({ last_run_at }) => note(formatTime(last_run_at)),
        style: "time",
      },
    ],
    models,
    { first: MODELS_SHOWN, nameOf: ({ name }) => name },
  );
  const none = note([
    "A model appears here once a job that names it has ended. ",
    linkTo("Submit a job", "new"),
  ]);
  return [
    pageHeading("Models", "Choose one to see its metrics over time."),
    card(null, models.length > 0 ? table : none),
  ];
}

/**
 * @param {Model} model
 * @param {HistoryPoint[]} history newest first
 */
function trendTable(model, history) {
  const champion = own(model.aliases, CHAMPION);
  return dataTable(
    [
      {
        head: "Run",
        cell: ({ run, model_version, reason, break_reason }) => [
          runLink(run),
          model_version && ` version ${model_version}`,
          note(reason),
          note(break_reason && `Not comparable with the run before: ${break_reason}`),
        ],
        style: "name",
      },
      {
        head: "Value",
        cell: ({ value, unit, limits, verdict }) => [
          valueText(value, unit, Object.values(limits)),
          note(METRIC_VERDICTS[verdict]),
        ],
        style: "number",
      },
      {
        head: "Submitted",
        cell: ({ created_at }) => note(formatTime(created_at)),
        style: "time wide",
      },
      {
        head: "Champion",
        cell: ({ run }) =>
          run === champion ? el("strong", {}, "Champion") : championButton(model.name, run),
        style: "fit",
      },
    ],
    history,
    { first: TREND_ROWS_SHOWN },
  );
}

/**
 * The metric that the latest job listed first.
 * @param {Model} model
 * @param {AbortSignal} signal
 */
async function leadingMetric({ last_run, metrics }, signal) {
  /** @type {Job} */
  const { values } = await getJson(apiPath("jobs", last_run), signal);
  return Object.keys(values)[0] ?? metrics[0];
}

/**
 * @param {Model} model
 * @param {ViewRequest} viewRequest
 */
async function trendSection(model, { query, signal }) {
  const { name, metrics } = model;
  const metric = query.get("metric") ?? (await leadingMetric(model, signal));
  const limit = query.get("limit") ?? TREND_LENGTHS[0];
  const cursor = query.get("cursor");
  /** @type {List<HistoryPoint>} */
  const list = await getJson(apiPath("models", name, "history"), signal, { metric, limit, cursor });
  const choices = inputRow(
    (values) => goTo("model", { name, ...values }),
    submittingDropdown(
      "Metric",
      "metric",
      metrics.map((key) => [key, key]),
      metric,
    ),
    submittingDropdown(
      "Runs shown",
      "limit",
      TREND_LENGTHS.map((count) => [count, count]),
      limit,
    ),
  );
  if (list.items.length === 0) {
    return section("Over time", choices, note("No run of this model has that metric."));
  }
  const { unit, direction } = list.items[0];
  const chart = trendChart(list.items.toReversed(), unit ? `${metric} (${unit})` : metric, (id) =>
    addressOf("run", { id }),
  );
  return section(
    "Over time",
    choices,
    card(
      `${metric}, ${directionText(direction)}`,
      note("The marks show the checks on this metric alone, not the verdict of the whole run."),
      chart,
      pager("model", { name, metric, limit }, cursor, list),
    ),
    card(null, trendTable(model, list.items)),
  );
}

/** @param {Model} model */
function aliasesSection({ name, aliases }) {
  const rows = Object.entries(aliases);
  const table = dataTable(
    [
      { head: "Alias", cell: ([alias]) => alias, style: "name" },
      { head: "Run", cell: ([, run]) => runLink(run) },
      {
        head: el("span", { class: "unseen" }, "Action"),
        cell: ([alias]) => removeAliasButton(name, alias),
        style: "fit",
      },
    ],
    rows,
  );
  const use = note(`Jobs with "compare_to": "alias:${CHAMPION}" are judged against the champion.`);
  return section(
    "Aliases",
    card(null, rows.length > 0 ? table : "No run is the champion yet.", use),
  );
}

/** @type {View} */
export async function modelView(viewRequest) {
  /** @type {Model} */
  const model = await getJson(
    apiPath("models", viewRequest.query.get("name") ?? ""),
    viewRequest.signal,
  );
  const allRuns = linkTo("All its runs", "history", { model: model.name }, { class: "button" });
  const policy =
    model.policy &&
    el("span", {}, "under the policy ", linkTo(model.policy, "policy", { name: model.policy }));
  const [trend, events] = await Promise.all([
    model.metrics.length > 0
      ? trendSection(model, viewRequest)
      : note("None of its jobs has completed."),
    modelEventsSection(model.name, viewRequest.signal),
  ]);
  return [
    pageHeading(model.name, [el("span", {}, counted(model.runs, "run")), policy], allRuns),
    trend,
    aliasesSection(model),
    events,
  ];
}
