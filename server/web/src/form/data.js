// The form's controls for the main dataset: its files, reading options, columns and slices.
import { own } from "../base/lists.js";
import { dropdown, labelled } from "../page/inputs.js";
import { columnsEditor } from "./columns.js";
import { pointerTo } from "./draft.js";
import { field, formGroup, settingsEditor } from "./fields.js";
import { DATASET_REF_SCHEMAS, REF_SCHEMA } from "./schemas.js";

/** @typedef {import("./draft.js").Draft} Draft */

/**
 * The keys that hold the main dataset's refs.
 * @param {Draft} draft
 */
export function inputKeys(draft) {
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
export function dataGroup(draft, schema) {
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
      schema.families.regression.dataset,
    ),
    field(draft, ["slice_by"], "Columns to slice by, one a line", { type: "lines" }, "optional"),
  );
}
