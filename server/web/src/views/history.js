// The history of runs, filtered, one page at a time.
import { VERDICT_WORDS } from "../base/badges.js";
import { button, card, note, problemBlock } from "../base/blocks.js";
import { el } from "../base/dom.js";
import { dataTable } from "../base/table.js";
import { counted } from "../base/format.js";
import { actionButton } from "../page/actions.js";
import { apiPath, download, getJson, problemOf } from "../page/api.js";
import { formValues, inputRow, labelled, submittingDropdown } from "../page/inputs.js";
import { goTo, linkTo, withQuery } from "../page/routes.js";
import { pageHeading, runName } from "../run/labels.js";
import { endedJobColumns } from "./job-columns.js";
import { welcomeCard } from "./welcome.js";

const FILTER_NAMES = [
  "model",
  "model_version",
  "verdict",
  "status",
  "policy",
  "submitted_by",
  "from",
  "to",
  "tag",
];

/**
 * The page's dates are whole days in UTC, both included. The API's `until` is exclusive. Text that
 * is no date is passed on, for the API to explain.
 * @param {Named<string[]>} filters
 * @returns {Query}
 */
function apiFilters({ from, to, tag, ...rest }) {
  const dayAfter = new Date(to[0]);
  dayAfter.setUTCDate(dayAfter.getUTCDate() + 1);
  // Tags are shown as "name: value", so that is how people type them.
  const tags = tag.map((one) => one.trim().replace(/\s*([:=])\s*/, "$1"));
  return { ...rest, tag: tags, since: from, until: dayAfter.toJSON() ?? to };
}

/**
 * A box for each tag, and always an empty one for the next.
 * @param {string[]} tags
 */
function tagBoxes(tags) {
  let count = 0;
  /** @param {string} value */
  const box = (value) => {
    const number = ++count;
    const attributes = {
      name: "tag",
      id: `filter-tag-${number}`,
      value,
      placeholder: "name: value",
    };
    const label = labelled(number === 1 ? "Tag" : `Tag ${number}`, el("input", attributes));
    label.addEventListener("input", () => number === count && label.after(box("")));
    return label;
  };
  return [...tags, ""].map(box);
}

/**
 * @param {Named<string[]>} filters
 * @param {Model[]} models to suggest
 */
function filterRow(filters, models) {
  /** @type {(label: string, name: string, attributes?: Attributes) => Content} */
  const input = (label, name, attributes) =>
    labelled(
      label,
      el("input", {
        name,
        id: `filter-${name}`,
        value: filters[name][0],
        placeholder: "Any",
        ...attributes,
      }),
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
    input("Model", "model", { list: "model-names" }),
    el(
      "datalist",
      { id: "model-names" },
      models.map(({ name }) => el("option", { value: name })),
    ),
    input("Version", "model_version"),
    submittingDropdown(
      "Verdict",
      "verdict",
      [["", "Any"], ...Object.entries(VERDICT_WORDS)],
      filters.verdict[0] ?? "",
    ),
    submittingDropdown("Status", "status", statuses, filters.status[0] ?? ""),
    input("Policy", "policy"),
    input("Submitted by", "submitted_by"),
    input("From (UTC)", "from", { type: "date" }),
    input("To (UTC)", "to", { type: "date" }),
    tagBoxes(filters.tag),
    el("button", { id: "filter" }, "Filter"),
  );
}

/**
 * Saves what the boxes say now, and filters the list by them too, so that the two agree.
 * @param {HTMLFormElement} boxes
 */
async function downloadMatches(boxes) {
  if (boxes.reportValidity()) {
    const query = { ...apiFilters(formValues(boxes)), format: "csv" };
    await download(withQuery(apiPath("runs"), query), "assay-runs.csv");
    boxes.requestSubmit();
  }
}

/** @param {List<Job>} list newest first */
function pickableRuns({ items: jobs, count = jobs.length }) {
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
    el(
      "div",
      { class: "toolbar" },
      el("p", { role: "status" }, counted(count, "run matches", "runs match")),
      compare,
    ),
    dataTable(
      [{ head, cell: tickBox, style: "fit" }, ...endedJobColumns("Submitted", "created_at")],
      jobs,
    ),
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
 * @param {Named<string[]>} filters
 * @param {ViewRequest} viewRequest
 */
async function matchingRuns(filters, { query, signal }) {
  const cursor = query.get("cursor");
  try {
    /** @type {List<Job>} */
    const list = await getJson(apiPath("runs"), signal, {
      ...apiFilters(filters),
      cursor,
      count: "true",
    });
    if (list.items.length > 0) {
      return card(null, pickableRuns(list), pager("history", filters, cursor, list));
    }
    return cursor || Object.values(filters).flat().length > 0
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
    FILTER_NAMES.map((name) => [name, viewRequest.query.getAll(name).filter(Boolean)]),
  );
  const [runs, models] = await Promise.all([
    matchingRuns(filters, viewRequest),
    getJson(apiPath("models"), viewRequest.signal),
  ]);
  const boxes = filterRow(filters, models.items);
  return [
    pageHeading(
      "History",
      "Every job that has ended, newest first.",
      actionButton("Download CSV", () => downloadMatches(boxes)),
    ),
    el("div", { class: "stack" }, boxes, runs),
  ];
}
