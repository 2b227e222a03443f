// Controls for the parts of a job that GET /v1/schema and the catalogue do not describe.

/** @type {Schema} */
export const REF_SCHEMA = {
  type: "ref",
  examples: ["Upload a file, or type file:PATH or dataset:NAME"],
};

/** @type {Named<Schema>} */
export const DATASET_REF_SCHEMAS = {
  table: REF_SCHEMA,
  truth: REF_SCHEMA,
  predictions: REF_SCHEMA,
  images: {
    ...REF_SCHEMA,
    description: "A folder or archive, for thumbnails or for calling the model.",
  },
  history: {
    ...REF_SCHEMA,
    description: "A table of each series' past values, for MASE and RMSSE.",
  },
};

/** @type {Named<Schema>} */
export const VARIANT_SCHEMAS = {
  table: REF_SCHEMA,
  predictions: REF_SCHEMA,
  transform: { type: "string", examples: ["fog"] },
  severity: { examples: [3] },
};

/** @type {Named<Schema>} Added to the server's schemas. `default` is what a new control starts with. */
export const THRESHOLD_CONTROLS = {
  class: { default: "*" },
  variant: { default: "*" },
  confidence: { default: 0.95 },
  slice: {
    type: "pairs",
    default: {},
    examples: ["site=*"],
    description:
      "column=group, or column=* for every group. Another group needs its own threshold.",
  },
};
