// The form's groups of controls, one for each part of a job.
import { note } from "../base/blocks.js";
import { el } from "../base/dom.js";
import { dropdown, labelled } from "../page/inputs.js";
import { byFamily } from "../views/catalogue.js";
import { pointerTo } from "./draft.js";
import { adder, field, removeButton, settingsEditor } from "./fields.js";
import {
  DATASET_SCHEMAS,
  INFERENCE_SCHEMAS,
  THRESHOLD_SCHEMAS,
  VARIANT_SCHEMAS,
} from "./schemas.js";

/** @typedef {import("./draft.js").Draft} Draft */

/**
 * @param {string} title
 * @param {Path | null} path
 * @param {Content[]} content
 */
function formGroup(title, path, ...content) {
  const attributes = {
    class: "card",
    "aria-label": title,
    "data-pointer": path && pointerTo(path),
  };
  return el("section", attributes, el("h2", {}, title), content);
}

/**
 * One metric, threshold or variant.
 * @param {Draft} draft
 * @param {Path} path
 * @param {string} title
 * @param {Content[]} content
 */
function formEntry(draft, path, title, ...content) {
  const heading = el(
    "div",
    { class: "toolbar" },
    el("h3", {}, title),
    removeButton(draft, path, title),
  );
  return el(
    "div",
    { class: "entry", role: "group", "aria-label": title, "data-pointer": pointerTo(path) },
    heading,
    content,
  );
}

/** @param {Draft} draft */
function modelGroup(draft) {
  const fields = [
    field(draft, ["model"], "Name", { type: "string" }, "optional"),
    field(draft, ["model_version"], "Version", { type: "string" }, "optional"),
    field(
      draft,
      ["tags"],
      "Tags, one a line",
      { type: "pairs", examples: ["branch=main"] },
      "optional",
    ),
    field(
      draft,
      ["compare_to"],
      "Run to compare with",
      { type: "string", examples: ["alias:champion"] },
      "optional",
    ),
  ];
  return formGroup("Model", null, el("div", { class: "fields" }, fields));
}

/**
 * The keys that hold the main dataset's refs.
 * @param {Draft} draft
 */
function inputKeys(draft) {
  if (draft.get(["inference"])) {
    return ["truth", "images"];
  }
  return draft.keys(["dataset"]).includes("table") ? ["table"] : ["truth", "predictions"];
}

/**
 * A ref that both layouts have is kept.
 * @param {Draft} draft
 * @param {string[]} keys
 */
function changeInputKeys(draft, keys) {
  for (const key of new Set([...inputKeys(draft), ...keys])) {
    const path = ["dataset", key];
    draft.set(path, keys.includes(key) ? (draft.get(path) ?? "") : undefined);
  }
  draft.set(["inference"], keys.includes("images") ? { url: "" } : undefined);
  draft.onReshape(pointerTo(["dataset"]));
}

/** @param {Draft} draft */
function dataGroup(draft) {
  const keys = inputKeys(draft);
  const layout = dropdown(
    [
      ["truth predictions", "Truth and predictions apart"],
      ["table", "One table that holds both"],
      ["truth images", "Truth and images, for Assay to call the model"],
    ],
    keys.join(" "),
    {},
  );
  layout.addEventListener("change", () => changeInputKeys(draft, layout.value.split(" ")));
  return formGroup(
    "Data",
    ["dataset"],
    labelled("Files", layout),
    settingsEditor(draft, ["dataset"], DATASET_SCHEMAS, keys),
    field(draft, ["slice_by"], "Columns to slice by, one a line", { type: "lines" }, "optional"),
  );
}

/** @param {Draft} draft */
function inferenceGroup(draft) {
  const settings = settingsEditor(draft, ["inference"], INFERENCE_SCHEMAS, ["url"]);
  return formGroup("Calling the model", ["inference"], settings);
}

/**
 * @param {Draft} draft
 * @param {Manifest[]} manifests
 */
function metricsGroup(draft, manifests) {
  const metrics = draft.list(["metrics"]);
  const entries = metrics.map((_, index) => {
    const name = draft.get(["metrics", index, "name"]);
    const manifest = manifests.find((one) => one.name === name);
    const { properties = {}, required } = manifest?.config_schema ?? {};
    const config = settingsEditor(draft, ["metrics", index, "config"], properties, required);
    return formEntry(draft, ["metrics", index], String(name), note(manifest?.description), config);
  });
  const families = byFamily(manifests).map(([label, members]) =>
    el(
      "optgroup",
      { label },
      members.map((one) => el("option", { value: one.name }, one.display_name)),
    ),
  );
  const choices = el("select", {}, el("option", { value: "" }, "Add a metric…"), families);
  const add = adder("Add a metric", choices, (name) =>
    draft.reshape(["metrics", metrics.length], { name }),
  );
  return formGroup("Metrics", ["metrics"], entries, add);
}

/**
 * @param {Draft} draft
 * @param {Manifest[]} manifests
 */
function thresholdsGroup(draft, manifests) {
  const results = draft.list(["metrics"]).map((metric) => ({
    key: String(metric?.config?.metric_name ?? String(metric?.name).split(".").at(-1)),
    direction: manifests.find(({ name }) => name === metric?.name)?.direction,
  }));
  const keys = results.map(({ key }) => key);
  const known = { metric: { type: "string", enum: keys }, ...THRESHOLD_SCHEMAS };
  const thresholds = draft.list(["thresholds"]);
  const entries = thresholds.map((_, index) =>
    formEntry(
      draft,
      ["thresholds", index],
      `Threshold ${index + 1}`,
      settingsEditor(draft, ["thresholds", index], known, ["metric"]),
    ),
  );
  const choices = el(
    "select",
    {},
    el("option", { value: "" }, "Add a threshold on…"),
    keys.map((key) => el("option", { value: key }, key)),
  );
  const add = adder("Add a threshold", choices, (metric) => {
    const side = results[keys.indexOf(metric)].direction === "lower_is_better" ? "max" : "min";
    draft.reshape(["thresholds", thresholds.length], { metric, [side]: "" });
  });
  const warning = note("With no threshold, the verdict is n/a.");
  return formGroup(
    "Thresholds",
    ["thresholds"],
    entries.length > 0 ? entries : warning,
    keys.length > 0 && add,
  );
}

/** @param {Draft} draft */
function variantsGroup(draft) {
  const [blank, about] = draft.get(["inference"])
    ? [{ transform: "", severity: "" }, "transforms for Assay to apply, at a severity from 1 to 5"]
    : [
        { [inputKeys(draft).at(-1) ?? ""]: "" },
        "predictions on the same samples after a transform",
      ];
  const entries = draft
    .keys(["variants"])
    .map((name) =>
      formEntry(
        draft,
        ["variants", name],
        name,
        settingsEditor(draft, ["variants", name], VARIANT_SCHEMAS),
      ),
    );
  const add = adder(
    "Add a variant",
    el("input", { placeholder: "Its name, such as fog-3" }),
    (name) => {
      const path = ["variants", name];
      draft.reshape(path, draft.get(path) ?? blank);
    },
  );
  return formGroup("Variants", ["variants"], note(`Optional: ${about}.`), entries, add);
}

/**
 * @param {Draft} draft
 * @param {Manifest[]} manifests
 */
export function formGroups(draft, manifests) {
  return [
    modelGroup(draft),
    dataGroup(draft),
    draft.get(["inference"]) ? inferenceGroup(draft) : null,
    metricsGroup(draft, manifests),
    thresholdsGroup(draft, manifests),
    variantsGroup(draft),
  ];
}
