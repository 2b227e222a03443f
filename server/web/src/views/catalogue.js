// The metrics that the server knows.
import { card, codeBlock, factList, note, prose, section } from "../base/blocks.js";
import { el, fill } from "../base/dom.js";
import { formatNumber, formatSetting } from "../base/format.js";
import { groupBy } from "../base/lists.js";
import { dataTable, searchBox } from "../base/table.js";
import { apiPath, getJson } from "../page/api.js";
import { linkTo } from "../page/routes.js";
import { directionText, pageHeading, rangeText } from "../run/labels.js";

/** @param {Manifest[]} manifests */
export function byFamily(manifests) {
  return [...groupBy(manifests, (manifest) => manifest.family_display_name)];
}

/** @param {Manifest[]} manifests */
function familySections(manifests) {
  /** @type {Column<Manifest>[]} */
  const columns = [
    {
      head: "Metric",
      cell: ({ name, display_name }) => [
        linkTo(display_name, "metric", { name }),
        el("p", { class: "note wide" }, name),
      ],
      style: "name third",
    },
    { head: "What it measures", cell: ({ description }) => prose(description) },
    { head: "Better", cell: ({ direction }) => direction?.split("_")[0] ?? "", style: "fit wide" },
  ];
  return byFamily(manifests).map(([family, members]) =>
    section(family, card(null, dataTable(columns, members))),
  );
}

/** @type {View} */
export async function catalogueView({ signal }) {
  /** @type {List<Manifest>} */
  const { items } = await getJson(apiPath("metrics"), signal);
  const families = el("div", { class: "stack roomy" }, familySections(items));
  const search = searchBox("Find a metric", (matches) => {
    const found = items.filter((one) =>
      matches(
        [
          one.name,
          one.display_name,
          one.family_display_name,
          one.description,
          one.methodology,
          ...(one.keywords ?? []),
        ].join(" "),
      ),
    );
    fill(families, found.length > 0 ? familySections(found) : note("No metric matches."));
  });
  return [
    pageHeading(
      "Metrics",
      `${items.length} metrics in ${byFamily(items).length} families.`,
      search,
    ),
    families,
  ];
}

/** @param {Manifest} manifest */
function configTable({ config_schema: { properties, required = [] } }) {
  /** @param {[string, Schema]} setting */
  const defaultCell = ([name, schema]) =>
    schema.default == null
      ? note(required.includes(name) ? "required" : "none")
      : el("code", {}, formatSetting(schema.default));
  return dataTable(
    [
      { head: "Key", cell: ([name]) => el("code", {}, name), style: "name" },
      { head: "Default", cell: defaultCell, style: "name" },
      {
        head: "Meaning",
        cell: ([, schema]) => [
          prose(schema.description ?? ""),
          note(
            schema.enum && `One of ${schema.enum.filter((choice) => choice != null).join(", ")}`,
          ),
        ],
      },
    ],
    Object.entries(properties),
  );
}

/** @type {View} */
export async function metricView({ query, signal }) {
  /** @type {Manifest} */
  const manifest = await getJson(apiPath("metrics", query.get("name") ?? ""), signal);
  const { name, worked_example: example, score_semantics: semantics } = manifest;
  const tryIt = linkTo(
    "Open the example as a job",
    "new",
    { example: name },
    { class: "button primary" },
  );
  return [
    pageHeading(manifest.display_name, manifest.description, tryIt),
    card(
      null,
      factList([
        ["Name", el("code", {}, name)],
        ["Version", manifest.version],
        [
          "Kind",
          manifest.kind + (manifest.direction ? `, ${directionText(manifest.direction)}` : ""),
        ],
        ["Needs", manifest.required_columns.join(", ")],
        ["Range", rangeText(...semantics.range)],
        ["Unit", semantics.unit],
        ["Method", prose(manifest.methodology)],
        ["Reference", manifest.reference],
        ["Never passes", semantics.never_passes],
      ]),
    ),
    section("Config", card(null, configTable(manifest))),
    section(
      "Worked example",
      card(
        `The value is ${formatNumber(example.value)}`,
        el("p", {}, prose(example.explanation)),
        codeBlock(JSON.stringify(example.job, null, 2)),
      ),
    ),
  ];
}
