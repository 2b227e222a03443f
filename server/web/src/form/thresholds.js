// The form's controls for the thresholds.
import { note } from "../base/blocks.js";
import { el } from "../base/dom.js";
import { adder, formEntry, formGroup, settingsEditor } from "./fields.js";
import { THRESHOLD_CONTROLS } from "./schemas.js";

/** @typedef {import("./draft.js").Draft} Draft */

/**
 * A new limit takes the place of one that was left empty.
 * @param {Draft} draft
 * @param {number} index
 * @param {Named<Schema>} known
 */
function thresholdEntry(draft, index, known) {
  const path = ["thresholds", index];
  const isLimit = (/** @type {string} */ key) => /^(min$|max)/.test(key);
  const beforeAdd = (/** @type {string} */ added) =>
    draft
      .keys(path)
      .filter((key) => isLimit(added) && isLimit(key) && draft.get([...path, key]) === "")
      .forEach((key) => draft.set([...path, key], undefined));
  const settings = settingsEditor(draft, path, known, { required: ["metric"], beforeAdd });
  return formEntry(draft, path, `Threshold ${index + 1}`, settings);
}

/**
 * @param {Draft} draft
 * @param {FormCatalogue} catalogue
 */
function thresholdsGroup(draft, { manifests, schema }) {
  const keys = draft.resultKeys();
  /** @type {Named<Schema>} */
  const known = { ...schema.threshold, metric: { type: "string", enum: keys } };
  for (const [key, control] of Object.entries(THRESHOLD_CONTROLS)) {
    known[key] = { ...known[key], ...control };
  }
  const count = draft.list(["thresholds"]).length;
  const entries = Array.from({ length: count }, (_, index) => thresholdEntry(draft, index, known));
  const choices = el(
    "select",
    {},
    el("option", { value: "" }, "Add a threshold on…"),
    keys.map((key) => el("option", { value: key }, key)),
  );
  const add = adder("Add a threshold", choices, (metric) => {
    const name = draft.get(["metrics", keys.indexOf(metric), "name"]);
    const direction =
      draft.get(["metrics", keys.indexOf(metric), "config", "direction"]) ??
      manifests.find((one) => one.name === name)?.direction;
    const side = direction === "lower_is_better" ? "max" : "min";
    draft.reshape(["thresholds", count], { metric, [side]: "" });
  });
  const warning = note("With no threshold, the verdict is n/a.");
  return formGroup(
    "Thresholds",
    ["thresholds"],
    entries.length > 0 ? entries : warning,
    keys.length > 0 && add,
  );
}

/**
 * The thresholds are drawn again whenever a metric is edited, since they offer the metrics' keys.
 * @param {Draft} draft
 * @param {FormCatalogue} catalogue
 */
export function liveThresholdsGroup(draft, catalogue) {
  let group = thresholdsGroup(draft, catalogue);
  draft.watchers.push((pointer) => {
    if (pointer.startsWith("/metrics/")) {
      const old = group;
      group = thresholdsGroup(draft, catalogue);
      old.replaceWith(group);
    }
  });
  return group;
}
