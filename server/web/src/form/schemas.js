// The parts of a job that the form has controls for. A metric's config comes from the catalogue.

/** @type {Schema} */
const REF_SCHEMA = { type: "ref", examples: ["Upload a file, or type file:PATH or dataset:NAME"] };

/** @type {Named<Schema>} */
export const DATASET_SCHEMAS = {
  table: REF_SCHEMA,
  truth: REF_SCHEMA,
  predictions: REF_SCHEMA,
  images: REF_SCHEMA,
  columns: {
    type: "pairs",
    default: {},
    examples: ["label=y_true"],
    description: "One role=column a line.",
  },
  format: { type: "string", description: "Only where the content cannot tell." },
};

/** @type {Named<Schema>} */
export const INFERENCE_SCHEMAS = {
  url: { type: "string", description: "It must lie under one of the server's `--allow-url`." },
  credential: { type: "string", description: "A name in the server's `--credentials-file`." },
  concurrency: { default: 4, description: "Calls in flight." },
  min_score: { description: "Drops boxes that score less." },
  duplicate_overlap: {
    default: 0.7,
    description: "Drops a box whose IoU with a better one of its class is above this.",
  },
};

/** @type {Named<Schema>} */
export const VARIANT_SCHEMAS = {
  table: REF_SCHEMA,
  predictions: REF_SCHEMA,
  transform: { type: "string", examples: ["fog"] },
  severity: { examples: [3] },
};

/** @type {Named<Schema>} */
export const THRESHOLD_SCHEMAS = {
  min: {},
  max: {},
  max_degradation_percent: { description: "From the clean value to a variant's." },
  max_gap: { description: "Between the best group and the worst. It needs a slice." },
  max_regression: { description: "From the run to compare with." },
  max_regression_percent: { description: "From the run to compare with." },
  class: { type: "string", default: "*", description: "A name, or * for every one." },
  slice: {
    type: "pairs",
    default: {},
    examples: ["site=*"],
    description: "column=group, or column=*",
  },
  variant: { type: "string", default: "*", description: "A name, or * for every one." },
  min_samples: { description: "With fewer, the check is n/a." },
  confidence: { default: 0.95, description: "Judge by bounds instead of the value." },
};
