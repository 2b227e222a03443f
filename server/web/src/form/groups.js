// The form's groups of controls, one for each part of a job.
import { note, prose } from "../base/blocks.js";
import { el } from "../base/dom.js";
import { own } from "../base/lists.js";
import { byFamily } from "../views/catalogue.js";
import { dataGroup, inputKeys } from "./data.js";
import { adder, field, formEntry, formGroup, settingsEditor } from "./fields.js";
import { policyGroup, predictionsGroup } from "./policy.js";
import { VARIANT_SCHEMAS } from "./schemas.js";
import { liveThresholdsGroup } from "./thresholds.js";

/** @typedef {import("./draft.js").Draft} Draft */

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
