// The form's controls for a table's `columns`, which offer the names that the server reads.
import { note } from "../base/blocks.js";
import { el, fill } from "../base/dom.js";
import { isRecord } from "../base/lists.js";
import { apiPath, problemOf, sendJson } from "../page/api.js";
import { withQuery } from "../page/routes.js";
import { pointerTo } from "./draft.js";
import { field } from "./fields.js";

/** @typedef {import("./draft.js").Draft} Draft */

const TYPING_PAUSE_MS = 300;
const COLUMNS_NAMED = 30;
const COLUMNS_PATH = ["dataset", "columns"];

/**
 * For each of the draft's files, a job that reads it as a table with the draft's reading options.
 * A dry run of such a job lists the file's columns. Any metric on tables would do.
 * @param {Draft} draft
 * @param {Named<Schema>} tableOptions
 */
function columnsJobs(draft, tableOptions) {
  const given = (/** @type {string} */ key) => draft.get(["dataset", key]);
  const options = Object.entries(tableOptions)
    .filter(([key, schema]) => key !== "columns" && !schema["x-ref"] && given(key) !== "")
    .map(([key]) => [key, given(key)]);
  return ["table", "truth", "predictions"].filter(given).map((key) =>
    JSON.stringify({
      model: draft.get(["model"]),
      dataset: { ...Object.fromEntries(options), table: given(key) },
      metrics: ["regression.mae"],
    }),
  );
}

/**
 * @param {string[]} jobs
 * @returns {Promise<{names: string[], failure?: string}>}
 */
async function fetchColumns(jobs) {
  const path = withQuery(apiPath("jobs"), { dry_run: "true", columns: "true" });
  try {
    const replies = await Promise.all(jobs.map((job) => sendJson("POST", path, job)));
    return { names: [...new Set(replies.flatMap(({ columns }) => columns))] };
  } catch (error) {
    const { title, detail } = problemOf(error);
    return { names: [], failure: detail ?? title };
  }
}

/** @param {Awaited<ReturnType<typeof fetchColumns>>} found */
function columnsText({ names, failure }) {
  const rest = names.length > COLUMNS_NAMED ? ` and ${names.length - COLUMNS_NAMED} more` : "";
  const listed = names.slice(0, COLUMNS_NAMED).map((name) => name || '""');
  return failure ? `No columns can be offered: ${failure}` : `Found: ${listed.join(", ")}${rest}.`;
}

/** @type {WeakMap<Draft, {request: string, found: ReturnType<typeof fetchColumns>}>} */
const latestColumns = new WeakMap();

/**
 * Calls `show` with the files' columns, now and whenever the files or their options change.
 * @param {Draft} draft
 * @param {Named<Schema>} tableOptions
 * @param {(found: Awaited<ReturnType<typeof fetchColumns>> | null) => void} show
 */
function watchColumns(draft, tableOptions, show) {
  const refresh = async () => {
    const jobs = columnsJobs(draft, tableOptions);
    const request = jobs.join();
    if (latestColumns.get(draft)?.request !== request) {
      latestColumns.set(draft, { request, found: fetchColumns(jobs) });
    }
    const found = await latestColumns.get(draft)?.found;
    if (request === latestColumns.get(draft)?.request) {
      show(request && found ? found : null);
    }
  };
  let timer = setTimeout(refresh, TYPING_PAUSE_MS);
  draft.watchers.push(() => {
    clearTimeout(timer);
    timer = setTimeout(refresh, TYPING_PAUSE_MS);
  });
}

/**
 * One input for each role.
 * @param {Draft} draft
 * @param {string[]} roles those that the job's metrics can read
 * @param {Named<Schema>} tableOptions
 */
export function columnsEditor(draft, roles, tableOptions) {
  const mapping = draft.get(COLUMNS_PATH);
  if (mapping !== undefined && !isRecord(mapping)) {
    return field(draft, COLUMNS_PATH, "Columns", { type: "pairs" }, "removable");
  }
  const all = [...new Set([...roles, ...draft.keys(COLUMNS_PATH)])];
  if (all.length === 0) {
    return null;
  }
  const offered = el("datalist", { id: "file-columns" });
  const status = el("p", { class: "note", role: "status" });
  // Only tables have the role "id". Boxes may also come as COCO or YOLO files, which have no columns.
  const expectsTables = roles.includes("id");
  watchColumns(draft, tableOptions, (found) => {
    fill(status, found && (expectsTables || !found.failure) && columnsText(found));
    fill(
      offered,
      found?.names.map((name) => el("option", { value: name || '""' })),
    );
  });
  const fields = all.map((role) =>
    field(draft, [...COLUMNS_PATH, role], role, { type: "column" }, "optional"),
  );
  fields.forEach((one) => one.querySelector("input")?.setAttribute("list", offered.id));
  return el(
    "div",
    {
      class: "entry",
      role: "group",
      "aria-label": "Columns",
      "data-pointer": pointerTo(COLUMNS_PATH),
    },
    el("h3", {}, "Columns"),
    note("Choose a column for each role that the files call by another name."),
    status,
    offered,
    el("div", { class: "fields narrow" }, fields),
  );
}
