// The form's groups of controls, one for each part of a job.
import { note, prose } from "../base/blocks.js";
import { el } from "../base/dom.js";
import { own } from "../base/lists.js";
import { dropdown, labelled } from "../page/inputs.js";
import { byFamily } from "../views/catalogue.js";
import { columnsEditor } from "./columns.js";
import { pointerTo } from "./draft.js";
import { adder, field, formGroup, removeButton, settingsEditor } from "./fields.js";
import { policyGroup, predictionsGroup } from "./policy.js";
import { DATASET_REF_SCHEMAS, REF_SCHEMA, THRESHOLD_CONTROLS, VARIANT_SCHEMAS } from "./schemas.js";

/** @typedef {import("./draft.js").Draft} Draft */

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
  /** @type {(key: string, label: string, schema: Schema) => Content} */
  const optional = (key, label, schema) => field(draft, [key], label, schema, "optional");
  const fields = [
    optional("model", "Name", { type: "string" }),
    optional("model_version", "Version", { type: "string" }),
    optional("tags", "Tags, one a line", { type: "pairs", examples: ["branch=main"] }),
    draft.get(["policy"]) === undefined &&
      optional("compare_to", "Run to compare with", {
        type: "string",
        examples: ["alias:champion"],
      }),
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
 * @param {Draft} draft
 * @param {string[]} keys
 */
function changeInputKeys(draft, keys) {
  for (const key of new Set([...inputKeys(draft), ...keys])) {
    draft.include(["dataset", key], keys.includes(key), "");
  }
  draft.include(["inference"], keys.includes("images"), { url: "" });
  draft.onReshape(pointerTo(["dataset"]));
}

/**
 * The families of the job's metrics.
 * @param {Draft} draft
 * @param {JobSchema} schema
 */
function chosenFamilies(draft, schema) {
  return draft
    .list(["metrics"])
    .flatMap((metric) => own(schema.families, String(metric?.name).split(".")[0]) ?? []);
}

/**
 * @param {Draft} draft
 * @param {JobSchema} schema
 */
function dataGroup(draft, schema) {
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
  const chosen = chosenFamilies(draft, schema);
  const families = chosen.length > 0 ? chosen : Object.values(schema.families);
  const options = families.flatMap((family) => Object.entries(family.dataset));
  const known = {
    ...DATASET_REF_SCHEMAS,
    ...Object.fromEntries(
      options.map(([key, one]) => [key, one["x-ref"] ? { ...one, ...REF_SCHEMA } : one]),
    ),
  };
  return formGroup(
    "Data",
    ["dataset"],
    labelled("Files", layout),
    settingsEditor(draft, ["dataset"], known, { required: keys, elsewhere: ["columns"] }),
    columnsEditor(
      draft,
      chosen.flatMap(({ roles }) => roles),
    ),
    field(draft, ["slice_by"], "Columns to slice by, one a line", { type: "lines" }, "optional"),
  );
}

/**
 * A metric that is added again gets a key of its own, so that each can have its thresholds.
 * @param {Draft} draft
 * @param {string} name
 */
function newMetric(draft, name) {
  const [taken, key] = [draft.resultKeys(), name.split(".")[1]];
  let copy = 2;
  while (taken.includes(`${key}_${copy}`)) {
    copy++;
  }
  return taken.includes(key) ? { name, config: { metric_name: `${key}_${copy}` } } : { name };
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
    const config = settingsEditor(draft, ["metrics", index, "config"], properties, { required });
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
    draft.reshape(["metrics", metrics.length], newMetric(draft, name)),
  );
  return formGroup("Metrics", ["metrics"], entries, add);
}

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
function liveThresholdsGroup(draft, catalogue) {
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

/**
 * @param {Draft} draft
 * @param {WarningKind[]} warnings
 */
function acceptGroup(draft, warnings) {
  const accepted = draft.list(["accept"]);
  const entries = accepted.map((code, index) => {
    const meaning = warnings.find((one) => one.code === code)?.meaning;
    return formEntry(draft, ["accept", index], String(code), note(meaning && prose(meaning)));
  });
  const choices = el(
    "select",
    {},
    el("option", { value: "" }, "Accept a warning…"),
    warnings
      .filter(({ code, effect }) => effect !== "note" && !accepted.includes(code))
      .map(({ code }) => el("option", { value: code }, code)),
  );
  return formGroup(
    "Accepted warnings",
    ["accept"],
    note(
      "Optional: most warnings make the checks that they touch n/a. Accept one only if you " +
        "know that the data is right. The run and its reports show what you accepted.",
    ),
    entries,
    adder("Accept a warning", choices, (code) => draft.reshape(["accept", accepted.length], code)),
  );
}

/**
 * @param {Draft} draft
 * @param {JobSchema} schema
 */
function otherSettingsGroup(draft, schema) {
  const elsewhere = [
    ...["model", "model_version", "compare_to"],
    ...draft.keys([]).filter((key) => !own(schema.job, key)),
  ];
  return formGroup("Other settings", null, settingsEditor(draft, [], schema.job, { elsewhere }));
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
 * @param {FormCatalogue} catalogue
 */
export function formGroups(draft, catalogue) {
  const { manifests, schema, policies, warnings } = catalogue;
  draft.watchers = [];
  if (draft.get(["policy"]) !== undefined) {
    const policy = policies.find(({ name }) => name === draft.get(["policy"]));
    return [
      policyGroup(draft, policies),
      modelGroup(draft),
      policy && predictionsGroup(draft, policy),
    ];
  }
  const inference = () =>
    settingsEditor(draft, ["inference"], schema.inference, { required: ["url"] });
  return [
    policyGroup(draft, policies),
    modelGroup(draft),
    dataGroup(draft, schema),
    draft.get(["inference"]) ? formGroup("Calling the model", ["inference"], inference()) : null,
    metricsGroup(draft, manifests),
    liveThresholdsGroup(draft, catalogue),
    variantsGroup(draft),
    acceptGroup(draft, warnings),
    otherSettingsGroup(draft, schema),
  ];
}
