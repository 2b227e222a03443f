// A run's warnings, protocol, input digests and submitted job.
import { card, codeBlock, factList, foldout, note, prose, section } from "../base/blocks.js";
import { el } from "../base/dom.js";
import { counted, formatBytes, formatSetting } from "../base/format.js";
import { groupBy, isRecord } from "../base/lists.js";
import { dataTable } from "../base/table.js";
import { resultName } from "./labels.js";

const MOST_JOB_CHARACTERS = 20_000;

/** @type {Named<string>} */
const WARNING_EFFECTS = {
  note: "a note, which changes no verdict",
  na: "it makes the checks that it touches n/a",
  no_pass: "the checks that it touches cannot pass",
  accepted: "accepted by the job, so it changes no verdict",
};

/** @param {Run} run */
export function warningsSection({ warnings }) {
  const items = warnings.map(({ code, message, effect, remedy }) =>
    el(
      "li",
      { "data-effect": effect },
      message,
      note([el("code", {}, code), effect && `: ${WARNING_EFFECTS[effect]}.`]),
      note(remedy && effect !== "accepted" && prose(remedy)),
    ),
  );
  return items.length > 0 && section("Warnings", el("ul", { class: "card warnings" }, items));
}

/**
 * An item for each setting, with nested ones named as in "inference.encoding". A label map stays
 * whole, since its keys are data.
 * @param {Named<unknown>} settings
 * @returns {Content}
 */
export function settingItems(settings, prefix = "") {
  return Object.entries(settings).map(([name, value]) =>
    isRecord(value) && Object.keys(value).length > 0 && !name.endsWith("label_map")
      ? settingItems(value, `${prefix}${name}.`)
      : el("li", {}, el("span", {}, prefix + name), " ", formatSetting(value)),
  );
}

/**
 * Results with the same protocol share a row.
 * @param {Run} run
 */
export function protocolSection(run) {
  const alike = groupBy(Object.keys(run.results), (key) =>
    JSON.stringify(run.results[key].protocol),
  );
  const nameOf = (/** @type {string} */ key) => {
    const { metric, version } = run.results[key];
    return [resultName(run, key), note(`${metric} ${version}`)];
  };
  const table = dataTable(
    [
      { head: "Metric", cell: (keys) => keys.map(nameOf), style: "name top third" },
      {
        head: "Settings that shaped the value",
        cell: ([key]) => el("ul", { class: "settings" }, settingItems(run.results[key].protocol)),
        style: "top",
      },
    ],
    [...alike.values()],
  );
  return alike.size > 0 && section("Protocol", card(null, table));
}

/** @param {NonNullable<Run["inputs"]>} inputs */
function inputsTable(inputs) {
  return dataTable(
    [
      {
        head: "Input",
        cell: ([name, { ref }]) => [name, note(typeof ref === "string" ? ref : "inline")],
        style: "name third",
      },
      {
        head: "SHA-256 of the bytes read",
        cell: ([, { sha256 }]) => el("code", {}, sha256 ?? "not read"),
      },
      {
        head: "Size",
        cell: ([, { bytes, files }]) => [
          formatBytes(bytes),
          note(files > 1 && counted(files, "file")),
        ],
        style: "number",
      },
    ],
    Object.entries(inputs),
  );
}

/**
 * The truth's fingerprints, and the predictions that Assay made by calling a model.
 * @param {Run} run
 * @returns {[string, string | null][]}
 */
function otherDigests({ results, predictions }) {
  const byTruth = groupBy(Object.keys(results), (key) => results[key].truth_fingerprint ?? "");
  byTruth.delete("");
  /** @type {[string, string][]} */
  const truths = [...byTruth].map(([fingerprint, keys]) => [
    byTruth.size > 1 ? `Truth fingerprint of ${keys.join(", ")}` : "Truth fingerprint",
    fingerprint,
  ]);
  const made = Object.entries(predictions?.variants ?? {});
  return [
    ...truths,
    ["Predictions made", predictions?.clean ?? null],
    ...made.map(
      ([name, ref]) => /** @type {[string, string]} */ ([`Predictions under ${name}`, ref]),
    ),
    ["Log of the calls", predictions?.log ?? null],
  ];
}

/** @param {Named<unknown>} request */
function requestFoldout(request) {
  const text = JSON.stringify(request, null, 2);
  const cut = text.length > MOST_JOB_CHARACTERS;
  return foldout(
    "The job as submitted",
    codeBlock(text.slice(0, MOST_JOB_CHARACTERS)),
    note(cut && "Only its beginning is shown. The run's JSON holds all of it."),
  );
}

/** @param {Run} run */
export function digestsSection(run) {
  const { inputs = {}, request, assay_version } = run;
  return section(
    "Inputs and digests",
    card(
      null,
      Object.keys(inputs).length > 0 && inputsTable(inputs),
      factList([
        ...otherDigests(run).map(
          ([name, digest]) =>
            /** @type {[string, Content]} */ ([name, digest && el("code", {}, digest)]),
        ),
        ["Model called at", request?.inference?.url],
        ["Evaluated by", `Assay ${assay_version}`],
      ]),
      request && requestFoldout(request),
    ),
  );
}
