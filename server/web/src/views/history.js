// The history of runs, filtered, one page at a time.
import { VERDICT_WORDS } from "../base/badges.js";
import { button, card, note, problemBlock } from "../base/blocks.js";
import { el } from "../base/dom.js";
import { dataTable } from "../base/table.js";
import { downloadButton } from "../page/actions.js";
import { apiPath, getJson, problemOf } from "../page/api.js";
import { inputRow, labelled, submittingDropdown } from "../page/inputs.js";
import { goTo, linkTo, withQuery } from "../page/routes.js";
import { pageHeading, runName } from "../run/labels.js";
import { ENDED_JOB_COLUMNS } from "./job-columns.js";
import { welcomeCard } from "./welcome.js";

const FILTER_NAMES = ["model", "verdict", "status", "tag", "from", "to"];

/**
 * The page's dates are whole days in UTC, both included. The API's `until` is exclusive. What is
 * no date goes as it is, for the API to explain.
 * @param {Named<string>} filters
 * @returns {Query}
 */
function apiFilters({ from, to, ...rest }) {
  const dayAfter = new Date(to);
  dayAfter.setUTCDate(dayAfter.getUTCDate() + 1);
  return { ...rest, since: from, until: dayAfter.toJSON() ?? to };
}

/**
 * @param {Named<string>} filters
 * @param {Model[]} models to suggest
 */
function filterRow(filters, models) {
  /** @type {(label: string, name: string, attributes: Attributes) => Content} */
  const input = (label, name, attributes) =>
    labelled(
      label,
      el("input", { name, id: `filter-${name}`, value: filters[name], ...attributes }),
    );
  /** @type {[string, string][]} */
  const statuses = [
    ["", "Any"],
    ["completed", "Completed"],
    ["failed", "Error"],
    ["cancelled", "Cancelled"],
  ];
  return inputRow(
    (values) => goTo("history", values),
    input("Model", "model", { list: "model-names", placeholder: "Any" }),
    el(
      "datalist",
      { id: "model-names" },
      models.map(({ name }) => el("option", { value: name })),
    ),
    submittingDropdown(
      "Verdict",
      "verdict",
      [["", "Any"], ...Object.entries(VERDICT_WORDS)],
      filters.verdict,
    ),
    submittingDropdown("Status", "status", statuses, filters.status),
    input("Tag", "tag", { placeholder: "name:value" }),
    input("From (UTC)", "from", { type: "date" }),
    input("To (UTC)", "to", { type: "date" }),
    el("button", { id: "filter" }, "Filter"),
  );
}

/** @param {Job[]} jobs newest first */
function pickableRuns(jobs) {
  /** @type {Set<Job>} */
  const picked = new Set();
  const compare = button(
    "Compare the two ticked runs",
    () => {
      const [newer, older] = jobs.filter((job) => picked.has(job));
      goTo("compare", { a: older.id, b: newer.id });
    },
    { disabled: true },
  );
  /** @param {Job} job */
  const tickBox = (job) => {
    const onchange = () => {
      if (!picked.delete(job)) {
        picked.add(job);
      }
      compare.disabled = picked.size !== 2;
    };
    return el("input", { type: "checkbox", "aria-label": `Compare ${runName(job)}`, onchange });
  };
  const head = el("span", { class: "unseen" }, "Compare");
  return [
    el("div", { class: "actions" }, compare),
    dataTable([{ head, cell: tickBox, style: "fit" }, ...ENDED_JOB_COLUMNS], jobs),
  ];
}

/**
 * Links to the ends of a list that is read from the newest item back.
 * @param {string} view
 * @param {Query} query
 * @param {string | null} cursor that of this page
 * @param {List<unknown>} list
 */
export function pager(view, query, cursor, { next_cursor }) {
  return (
    Boolean(cursor ?? next_cursor) &&
    el(
      "div",
      { class: "actions" },
      cursor && linkTo("Newest", view, query, { class: "button" }),
      next_cursor && linkTo("Older", view, { ...query, cursor: next_cursor }, { class: "button" }),
    )
  );
}

/**
 * @param {Named<string>} filters
 * @param {ViewRequest} viewRequest
 */
async function matchingRuns(filters, { query, signal }) {
  const cursor = query.get("cursor");
  try {
    /** @type {List<Job>} */
    const list = await getJson(apiPath("runs"), signal, { ...apiFilters(filters), cursor });
    if (list.items.length > 0) {
      return card(null, pickableRuns(list.items), pager("history", filters, cursor, list));
    }
    return cursor || Object.values(filters).some(Boolean)
      ? card(null, note(["No run matches these filters. ", linkTo("Clear them", "history")]))
      : welcomeCard();
  } catch (error) {
    // A bad filter is shown beneath the filters, where it can be put right.
    if (problemOf(error).status === 400) {
      return problemBlock(problemOf(error));
    }
    throw error;
  }
}

/** @type {View} */
export async function historyView(viewRequest) {
  const filters = Object.fromEntries(
    FILTER_NAMES.map((name) => [name, viewRequest.query.get(name) ?? ""]),
  );
  const [runs, models] = await Promise.all([
    matchingRuns(filters, viewRequest),
    getJson(apiPath("models"), viewRequest.signal),
  ]);
  const csv = withQuery(apiPath("runs"), { ...apiFilters(filters), format: "csv" });
  return [
    pageHeading(
      "History",
      "Every job that has ended, newest first.",
      downloadButton("Download CSV", csv, "assay-runs.csv"),
    ),
    el("div", { class: "stack" }, filterRow(filters, models.items), runs),
  ];
}
