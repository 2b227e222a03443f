// The list of policies, and one policy with its versions.
import { card, codeBlock, factList, foldout, note, section } from "../base/blocks.js";
import { el } from "../base/dom.js";
import { formatSetting, formatTime } from "../base/format.js";
import { keysOf } from "../base/lists.js";
import { dataTable } from "../base/table.js";
import { apiPath, getAll, getJson } from "../page/api.js";
import { linkTo } from "../page/routes.js";
import { hasRole } from "../page/session.js";
import { pageHeading } from "../run/labels.js";
import { settingItems } from "../run/provenance.js";

const POLICY_ROWS_SHOWN = 50;

/** @type {Column<Policy>} */
const WRITTEN_COLUMN = {
  head: "Written",
  cell: ({ created_at, created_by }) => [created_by, note(formatTime(created_at))],
  style: "time",
};

/** @type {View} */
export async function policiesView({ signal }) {
  /** @type {Policy[]} */
  const policies = await getAll(apiPath("policies"), signal);
  const table = dataTable(
    [
      {
        head: "Policy",
        cell: ({ name, description }) => [linkTo(name, "policy", { name }), note(description)],
        style: "name",
      },
      { head: "Models", cell: ({ models }) => models.join(", "), style: "name" },
      { head: "Version", cell: ({ version }) => version, style: "number" },
      { ...WRITTEN_COLUMN, style: "time wide" },
    ],
    policies,
    { first: POLICY_ROWS_SHOWN, nameOf: ({ name, models }) => `${name} ${models}` },
  );
  const none = note([
    "There is no policy yet. An approver writes one with ",
    el("code", {}, "PUT /v1/policies/NAME"),
    ".",
  ]);
  return [
    pageHeading(
      "Policies",
      "A policy fixes the truth, metrics and limits that its models must meet to be promoted.",
      linkTo("Events", "events", {}, { class: "button" }),
    ),
    card(null, policies.length > 0 ? table : none),
  ];
}

/**
 * The names of the parts in which a version differs from the one before it.
 * @param {Policy} policy
 * @param {Policy | undefined} earlier
 */
function changedParts(policy, earlier) {
  if (!earlier) {
    return "First version";
  }
  const [after, before] = [policy, earlier].map(
    ({ models, description, job }) =>
      /** @type {Named<unknown>} */ ({ models, description, ...job }),
  );
  return keysOf([after, before])
    .filter((key) => JSON.stringify(after[key]) !== JSON.stringify(before[key]))
    .join(", ");
}

/**
 * @param {Policy[]} versions newest first
 * @param {Policy} shown
 */
function versionsTable(versions, shown) {
  const rows = versions.map((one, index) => ({ ...one, earlier: versions[index + 1] }));
  return dataTable(
    [
      {
        head: "Version",
        cell: ({ name, version, current }) => [
          version === shown.version
            ? el("strong", {}, `Version ${version}`)
            : linkTo(`Version ${version}`, "policy", { name, version }),
          note(current && "current"),
        ],
      },
      { head: "Changed", cell: (one) => changedParts(one, one.earlier), style: "name" },
      WRITTEN_COLUMN,
    ],
    rows,
    { first: POLICY_ROWS_SHOWN },
  );
}

/** @param {Policy} policy */
function rulesCard({ models, job }) {
  /** @type {Named<unknown>[]} */
  const thresholds = job.thresholds;
  const table = dataTable(
    [
      {
        head: "Threshold",
        cell: ({ name, metric }) => [
          formatSetting(name ?? metric),
          note(name ? String(metric) : ""),
        ],
        style: "name third",
      },
      {
        head: "Settings",
        cell: (threshold) => {
          const limits = Object.entries(threshold).filter(
            ([key]) => !["name", "metric"].includes(key),
          );
          return el("ul", { class: "settings" }, settingItems(Object.fromEntries(limits)));
        },
      },
    ],
    thresholds,
  );
  const truth = job.dataset.truth;
  return card(
    null,
    factList([
      ["Models", models.join(", ")],
      ["Truth", typeof truth === "string" ? el("code", {}, truth) : "inline"],
      ["Variants", Object.keys(job.variants ?? {}).join(", ") || null],
      ["Compared with", job.compare_to],
    ]),
    table,
    foldout("The policy's job as JSON", codeBlock(JSON.stringify(job, null, 2))),
  );
}

/** @type {View} */
export async function policyView({ query, signal }) {
  const name = query.get("name") ?? "";
  /** @type {[Policy, Policy[]]} */
  const [policy, versions] = await Promise.all([
    getJson(apiPath("policies", name), signal, { version: query.get("version") }),
    getAll(apiPath("policies", name, "versions"), signal),
  ]);
  const actions = [
    linkTo("Its runs", "history", { policy: name }, { class: "button" }),
    policy.current &&
      hasRole("submitter") &&
      linkTo("Submit predictions", "new", { policy: name }, { class: "button primary" }),
  ];
  const outdated = !policy.current && el("span", { class: "chip" }, "Not the current version");
  return [
    pageHeading(`${name}, version ${policy.version}`, [outdated, policy.description], actions),
    section("Rules", rulesCard(policy)),
    section("Versions", card(null, versionsTable(versions, policy))),
  ];
}
