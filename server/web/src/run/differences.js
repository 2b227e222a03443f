// What differs between two runs.
import { formatSetting } from "../base/format.js";
import { keysOf, own } from "../base/lists.js";
import { describePlace } from "./criteria.js";
import { resultName } from "./labels.js";

/**
 * Why two results cannot be compared, or null: the rule of results_incomparable() in core/job.
 * @param {Result | undefined} a
 * @param {Result | undefined} b
 */
function incomparability(a, b) {
  if (!a || !b) {
    return `Only run ${a ? "A" : "B"} has this metric.`;
  }
  if (a.metric !== b.metric || a.version !== b.version) {
    return "The metric or its version differs.";
  }
  const changed = keysOf([a.config, b.config]).filter(
    (name) => formatSetting(a.config[name]) !== formatSetting(b.config[name]),
  );
  if (changed.length > 0) {
    return `The config differs: ${changed.join(", ")}.`;
  }
  if (a.truth_fingerprint == null || b.truth_fingerprint == null) {
    return `Run ${a.truth_fingerprint == null ? "A" : "B"} could not measure it.`;
  }
  return a.truth_fingerprint === b.truth_fingerprint ? null : "The truth differs.";
}

/**
 * A result's values by variant, class and group, each under a description of its place.
 * @param {Result | undefined} result
 */
function partValues(result) {
  /** @type {(values: Named<MetricValue> | undefined, place: (name: string) => Place) => [string, number | null][]} */
  const placed = (values, place) =>
    Object.entries(values ?? {}).map(([name, { value }]) => [describePlace(place(name)), value]);
  return new Map([
    ...placed(result?.variants, (variant) => ({ variant })),
    ...placed(result?.classes, (name) => ({ class: name })),
    ...Object.entries(result?.slices ?? {}).flatMap(([column, { groups }]) =>
      placed(groups, (group) => ({ column, group })),
    ),
  ]);
}

/**
 * Every whole value of either run, and the parts of the comparable ones that moved. Metrics differ
 * in scale, so parts are ranked by their move relative to their own size.
 * @param {Run} a
 * @param {Run} b
 */
export function changesBetween(a, b) {
  const wholes = keysOf([a.results, b.results]).map((key) => {
    const [first, second] = [own(a.results, key), own(b.results, key)];
    return {
      name: resultName(second ? b : a, key),
      result: second ?? a.results[key],
      earlier: first,
      before: first?.value,
      after: second?.value,
      reason: incomparability(first, second),
    };
  });
  const parts = wholes
    .filter(({ reason }) => !reason)
    .flatMap(({ name, result, earlier }) => {
      const [before, after] = [partValues(earlier), partValues(result)];
      const places = [...new Set([...before.keys(), ...after.keys()])];
      return places.map((place) => ({
        name,
        result,
        place,
        before: before.get(place),
        after: after.get(place),
      }));
    })
    .filter(({ before, after }) => before !== after);
  const distance = (/** @type {(typeof parts)[number]} */ { before, after }) =>
    before == null || after == null
      ? 0
      : Math.abs(after - before) / (Math.abs(after) + Math.abs(before));
  return { wholes, parts: parts.sort((x, y) => distance(y) - distance(x)) };
}
