// The form for a job under a policy, which asks only for what the policy leaves to the submitter.
import { note } from "../base/blocks.js";
import { isRecord } from "../base/lists.js";
import { dropdown, labelled } from "../page/inputs.js";
import { linkTo } from "../page/routes.js";
import { Draft } from "./draft.js";
import { field, formGroup } from "./fields.js";
import { REF_SCHEMA } from "./schemas.js";

const LABEL_KEYS = ["model", "model_version", "tags", "explain"];

/**
 * The values that a submitter must supply.
 * @param {Policy} policy
 * @returns {{path: Path, label: string, schema: Schema}[]}
 */
function submitterInputs({ job }) {
  /** @type {(label: string, ...path: Path) => ReturnType<typeof submitterInputs>[number]} */
  const ref = (label, ...path) => ({ path, label, schema: REF_SCHEMA });
  const further = Object.entries(job.datasets ?? {}).flatMap(([name, dataset]) => {
    const key = dataset.truth ? "predictions" : "table";
    return dataset[key] ? [] : [ref(`The ${key} of ${name}`, "datasets", name, key)];
  });
  if (job.inference) {
    const url = {
      path: ["inference", "url"],
      label: "The model's URL",
      schema: { type: "string" },
    };
    return job.inference.url ? further : [url, ...further];
  }
  const variants = Object.keys(job.variants ?? {}).map((name) =>
    ref(`Predictions under ${name}`, "variants", name, "predictions"),
  );
  return [ref("Predictions", "dataset", "predictions"), ...variants, ...further];
}

/**
 * A job that names the policy, with those of `source`'s values that the policy allows.
 * @param {Policy} policy
 * @param {unknown} source
 */
export function jobUnderPolicy(policy, source) {
  const from = new Draft(JSON.stringify(source));
  const to = new Draft(JSON.stringify({ policy: policy.name }));
  const [onlyModel] =
    policy.models.length === 1 && !policy.models[0].endsWith("*") ? policy.models : [];
  to.set(["model"], onlyModel);
  for (const key of LABEL_KEYS.filter((one) => from.get([one]) !== undefined)) {
    to.set([key], from.get([key]));
  }
  submitterInputs(policy).forEach(({ path }) => to.set(path, from.get(path) ?? ""));
  if (policy.job.inference && !policy.job.inference.credential) {
    to.set(["inference", "credential"], from.get(["inference", "credential"]));
  }
  return /** @type {Named<unknown>} */ (to.job);
}

/**
 * What was written before a policy was chosen comes back when none is.
 * @param {Draft} draft
 * @param {Policy | undefined} policy
 */
function choosePolicy(draft, policy) {
  if (draft.get(["policy"]) === undefined) {
    draft.setAside.job = draft.job;
  }
  const labels = LABEL_KEYS.map((key) => [key, draft.get([key])]).filter(([, value]) => value);
  const ownJob = isRecord(draft.setAside.job)
    ? draft.setAside.job
    : { dataset: draft.get(["dataset"]) };
  draft.set(
    [],
    policy ? jobUnderPolicy(policy, draft.job) : { ...ownJob, ...Object.fromEntries(labels) },
  );
  draft.onReshape("/policy");
}

/**
 * @param {Draft} draft
 * @param {Policy[]} policies
 */
export function policyGroup(draft, policies) {
  const name = draft.get(["policy"]);
  if (policies.length === 0 && name === undefined) {
    return null;
  }
  const chosen = policies.find((policy) => policy.name === name);
  const choices = dropdown(
    [
      ["", "None: I choose the data, metrics and limits"],
      ...policies.map((one) => /** @type {[string, string]} */ ([one.name, one.name])),
    ],
    String(name ?? ""),
    {},
  );
  choices.addEventListener("change", () =>
    choosePolicy(
      draft,
      policies.find((policy) => policy.name === choices.value),
    ),
  );
  const about = chosen
    ? [
        note(chosen.description),
        note([
          `It covers ${chosen.models.join(", ")}, and sets the truth, metrics and limits. `,
          linkTo(`Read version ${chosen.version}`, "policy", { name }),
        ]),
      ]
    : note("A model that a policy covers can be promoted only from a job under that policy.");
  return formGroup("Policy", ["policy"], labelled("Policy", choices), about);
}

/**
 * @param {Draft} draft
 * @param {Policy} policy
 */
export function predictionsGroup(draft, policy) {
  const fields = submitterInputs(policy).map(({ path, label, schema }) =>
    field(draft, path, label, schema, "required"),
  );
  return formGroup("Predictions", null, fields);
}
