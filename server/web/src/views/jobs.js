// The live list of running, queued and recently ended jobs.
import { card, note, section } from "../base/blocks.js";
import { el, fill } from "../base/dom.js";
import { formatNumber, humanize } from "../base/format.js";
import { tableAround, tableRow } from "../base/table.js";
import { cancelButton } from "../page/actions.js";
import { apiPath, getJson } from "../page/api.js";
import { keepRepeating, liveChildren } from "../page/live.js";
import { linkTo } from "../page/routes.js";
import { pageHeading } from "../run/labels.js";
import {
  JOB_IDENTITY_COLUMNS,
  endedJobColumns,
  progressMeter,
  showProgress,
} from "./job-columns.js";
import { welcomeCard } from "./welcome.js";

const ACTIVE_JOBS_SHOWN = 25;
const ENDED_JOBS_SHOWN = 10;
const IDLE_WAIT_SECONDS = 10;

/** @type {Column<Job>[]} */
const ACTIVE_JOB_COLUMNS = [
  ...JOB_IDENTITY_COLUMNS,
  { head: "Progress", cell: progressMeter, style: "third" },
  { head: el("span", { class: "unseen" }, "Action"), cell: cancelButton, style: "fit" },
];

/**
 * Running jobs are asked for apart, so that a long queue cannot push them out of sight.
 * @param {AbortSignal} signal
 */
async function fetchJobLists(signal) {
  /** @type {JobList} */
  const running = await getJson(apiPath("jobs"), signal, {
    status: "running",
    limit: ACTIVE_JOBS_SHOWN,
  });
  /** @type {List<Job>[]} */
  const [queued, ended] = await Promise.all([
    getJson(apiPath("jobs"), signal, { order: "queue", limit: ACTIVE_JOBS_SHOWN }),
    getJson(apiPath("jobs"), signal, { order: "ended", limit: ENDED_JOBS_SHOWN }),
  ]);
  // A job may be in two replies, if it moved on between them.
  const active = [...running.items, ...queued.items].filter(
    (job, index, all) => all.findIndex(({ id }) => id === job.id) === index,
  );
  return { ...running, items: active, ended: ended.items };
}

/**
 * @param {Column<Job>[]} columns
 * @param {string} whenEmpty
 */
function liveJobTable(columns, whenEmpty) {
  const body = el("tbody");
  const table = tableAround(columns, body);
  const footer = el("div");
  const showRows = liveChildren(body, (job) => tableRow(columns, job));
  /** @type {(jobs: Job[], total: number) => void} */
  const update = (jobs, total) => {
    showRows(jobs).forEach((row, index) => showProgress(row, jobs[index]));
    table.hidden = jobs.length === 0;
    const hidden = total > jobs.length && `Showing ${jobs.length} of ${formatNumber(total)}`;
    fill(footer, note(table.hidden ? whenEmpty : hidden));
    footer.hidden = !footer.hasChildNodes();
  };
  return { element: card(null, table, footer), update };
}

/** @param {JobList["counts"]} counts */
function countTiles(counts) {
  return Object.entries(counts).map(([status, count]) =>
    el(
      "li",
      { class: "card" },
      note(status === "failed" ? "Ended in an error" : humanize(status)),
      el("strong", {}, formatNumber(count)),
    ),
  );
}

/** @type {View} */
export async function jobsView({ signal }) {
  const tiles = el("ul", { class: "tiles" });
  const active = liveJobTable(ACTIVE_JOB_COLUMNS, "Nothing is running or queued.");
  const ended = liveJobTable(endedJobColumns("Ended", "finished_at"), "No job has ended yet.");
  const welcome = welcomeCard();
  const parts = [
    tiles,
    section("In progress", active.element),
    section("Latest runs", ended.element, el("p", {}, linkTo("See the whole history", "history"))),
  ];
  let lists = await fetchJobLists(signal);
  const show = () => {
    const { queued, running, completed, failed, cancelled } = lists.counts;
    fill(tiles, countTiles({ running, queued, completed, failed, cancelled }));
    active.update(lists.items, queued + running);
    ended.update(lists.ended, 0);
    welcome.hidden = lists.items.length + lists.ended.length > 0;
    parts.forEach((part) => (part.hidden = !welcome.hidden));
  };
  show();
  keepRepeating(signal, async () => {
    // Progress alone does not end the wait, so it is kept short while anything runs.
    const wait = lists.counts.running > 0 ? 1 : IDLE_WAIT_SECONDS;
    await getJson(apiPath("jobs"), signal, { changed_after: lists.last_change, wait, limit: 1 });
    lists = await fetchJobLists(signal);
    show();
  });
  const newJob = linkTo("New job", "new", {}, { class: "button" });
  return [pageHeading("Jobs", "This page updates as jobs run.", newJob), welcome, parts];
}
