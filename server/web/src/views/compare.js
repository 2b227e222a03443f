// Two runs side by side.
import { card, cardGrid, note, section } from "../base/blocks.js";
import { el } from "../base/dom.js";
import { formatNumber, formatTime, shortId } from "../base/format.js";
import { keysOf, own } from "../base/lists.js";
import { dataTable } from "../base/table.js";
import { detailCard } from "../charts/detail.js";
import { apiPath, getJson } from "../page/api.js";
import { inputRow, submittingDropdown } from "../page/inputs.js";
import { goTo, linkTo } from "../page/routes.js";
import { changesTable, comparisonRows } from "../run/changes.js";
import { pageHeading, runName } from "../run/labels.js";
import { verdictSection } from "../run/verdict.js";

const RUNS_OFFERED = 100;
const MOVED_PARTS_SHOWN = 10;

/**
 * @param {Identity[]} offered
 * @param {string[]} ids those chosen, which may be empty
 */
function runPickers(offered, ids) {
  const labels = new Map([["", "Choose a run"]]);
  for (const run of offered) {
    const { id = "", created_at = "" } = run;
    labels.set(id, `${runName(run)} · ${formatTime(created_at)} · ${shortId(id)}`);
  }
  return inputRow(
    (values) => goTo("compare", values),
    submittingDropdown("Run A, the baseline", "a", [...labels], ids[0]),
    submittingDropdown("Run B", "b", [...labels], ids[1]),
  );
}

/**
 * @param {string | null | undefined} a a digest, if run A read the input
 * @param {string | null | undefined} b
 */
function likeness(a, b) {
  if (!a || !b) {
    return note((a || b) && `only in ${a ? "A" : "B"}`);
  }
  return a === b ? "same" : el("strong", {}, "differ");
}

/**
 * @param {Run} a
 * @param {Run} b
 */
function inputsSection(a, b) {
  const names = keysOf([a.inputs, b.inputs]);
  const digest = (/** @type {Run} */ run, /** @type {string} */ name) =>
    own(run.inputs, name)?.sha256;
  const digestColumn = (/** @type {string} */ head, /** @type {Run} */ run) => ({
    head,
    cell: (/** @type {string} */ name) =>
      el("code", { title: digest(run, name) }, digest(run, name)?.slice(0, 12) ?? "none"),
  });
  const table = dataTable(
    [
      { head: "Input", cell: (name) => name, style: "name" },
      digestColumn("SHA-256 in A", a),
      digestColumn("SHA-256 in B", b),
      { head: "Bytes", cell: (name) => likeness(digest(a, name), digest(b, name)) },
    ],
    names,
  );
  return names.length > 0 && section("Inputs", card(null, table));
}

/**
 * @param {Run} a
 * @param {Run} b
 * @param {AbortSignal} signal
 */
async function sideBySide(a, b, signal) {
  const comparison = await getJson(apiPath("runs", b.id ?? "", "compare", a.id ?? ""), signal);
  const { wholes, parts, partCount } = comparisonRows(comparison, a, b);
  const cut =
    partCount > parts.length && ` These are ${parts.length} of ${formatNumber(partCount)}.`;
  /** @type {(side: string, run: Run) => Content} */
  const verdictOf = (side, run) =>
    el(
      "div",
      { class: "stack" },
      el("h2", {}, `${side}: `, linkTo(runName(run), "run", { id: run.id })),
      verdictSection(run),
    );
  const plots = Object.entries(a.details ?? {}).flatMap(([name, detail]) => {
    const other = own(b.details, name);
    return other ? [cardGrid(detailCard(detail, "Run A"), detailCard(other, "Run B"))] : [];
  });
  return [
    cardGrid(verdictOf("A", a), verdictOf("B", b)),
    section(
      "Values",
      card("Whole dataset", changesTable(["A", "B"], wholes)),
      parts.length > 0 &&
        card(
          "Variants, classes and groups that moved",
          note(["For each metric, the largest relative move comes first.", cut]),
          changesTable(["A", "B"], parts, MOVED_PARTS_SHOWN),
        ),
    ),
    plots.length > 0 && section("Plots", plots),
    inputsSection(a, b),
  ];
}

/** @type {View} */
export async function compareView({ query, signal }) {
  const ids = [query.get("a") ?? "", query.get("b") ?? ""];
  /** @type {(Run | null)[]} */
  const [a, b] = await Promise.all(
    ids.map((id) => (id ? getJson(apiPath("runs", id), signal) : null)),
  );
  /** @type {List<Job>} */
  const latest = await getJson(apiPath("runs"), signal, { limit: RUNS_OFFERED });
  const offered = [...latest.items, a, b].filter((run) => run != null);
  const hint = note([
    "Choose two of the latest runs here, or tick any two in the ",
    linkTo("history", "history"),
    ".",
  ]);
  return [
    el("div", { class: "stack" }, pageHeading("Compare two runs"), runPickers(offered, ids)),
    a && b ? await sideBySide(a, b, signal) : card(null, hint),
  ];
}
