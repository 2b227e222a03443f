// Reads a run's checks: what each asks for, and which values it bears on.
import { VERDICT_RANK } from "../base/badges.js";
import { formatExact, formatName, withUnit } from "../base/format.js";
import { own } from "../base/lists.js";

export const EVERY = "*";

/**
 * The numbers that a check's `observed` is held against.
 * @param {Check} check
 */
export function statedLimits(check) {
  return [
    check.min,
    check.max,
    check.max_gap,
    check.max_degradation_percent,
    check.max_regression,
    check.max_regression_percent,
  ].filter((limit) => limit != null);
}

/**
 * The unit of a check's limits and of its `observed`.
 * @param {Check} check
 * @param {Result | undefined} result
 */
export function checkUnit(check, result) {
  const relative = check.max_degradation_percent ?? check.max_regression_percent;
  return relative == null ? result?.unit : "%";
}

/**
 * @param {Check} check
 * @param {Result | undefined} result
 */
export function describeLimit(check, result) {
  const [first, second] = statedLimits(check).map((limit) =>
    withUnit(formatExact(limit), checkUnit(check, result)),
  );
  if (check.min != null) {
    return second ? `from ${first} to ${second}` : `at least ${first}`;
  }
  if (check.max != null) {
    return `at most ${first}`;
  }
  if (check.max_gap != null) {
    return `gap at most ${first}`;
  }
  return `${check.max_degradation_percent == null ? "regression" : "degradation"} at most ${first}`;
}

/**
 * The place that a check narrows to, in which any name may be "*".
 * @param {Check} check
 * @param {Result | undefined} result
 * @returns {Place}
 */
export function placeOf(check, result) {
  // A check may name a pair of columns in either order.
  const written = Object.entries(check.slice ?? {});
  /** @type {(pairs: typeof written, side: 0 | 1) => string} */
  const joined = (pairs, side) => pairs.map((pair) => pair[side]).join(" & ");
  const slice = own(result?.slices, joined(written, 0)) ? written : written.toReversed();
  const isEvery = slice.every(([, group]) => group === EVERY);
  return {
    variant: check.variant ?? (check.max_degradation_percent == null ? undefined : EVERY),
    class: check.class?.toString(),
    ...(slice.length > 0 && {
      column: joined(slice, 0),
      group: isEvery ? EVERY : joined(slice, 1),
    }),
  };
}

/**
 * Such as "every class, variant = fog-3". It is empty for the whole of the clean data.
 * @param {Place} place
 */
export function describePlace(place) {
  /** @type {(kind: string | undefined, name: string | undefined) => string | false} */
  const phrase = (kind, name) =>
    name != null && (name === EVERY ? `every ${kind}` : `${kind} = ${formatName(name)}`);
  return [
    phrase("class", place.class),
    phrase(place.column, place.group),
    phrase("variant", place.variant),
  ]
    .filter(Boolean)
    .join(", ");
}

/** @param {Place} place */
function placeKey(place) {
  return JSON.stringify([place.variant, place.class, place.column, place.group]);
}

/**
 * Indexes what the checks of one result found, by place. A gap belongs to no one group.
 * @param {Run} run
 * @param {string} key
 * @returns {(place: Place) => {check: Check, judgement: Judgement}[]}
 */
export function judgementsByPlace(run, key) {
  const judgements = new Map();
  for (const check of run.checks.filter((one) => one.result === key && one.max_gap == null)) {
    const whole = placeOf(check, run.results[key]);
    for (const judgement of check.parts ?? [check]) {
      const at = placeKey({
        variant: judgement.variant ?? whole.variant,
        class: judgement.class?.toString() ?? whole.class,
        column: whole.column,
        group: judgement.group ?? whole.group,
      });
      judgements.set(at, [...(judgements.get(at) ?? []), { check, judgement }]);
    }
  }
  return (place) => judgements.get(placeKey(place)) ?? [];
}

/**
 * A check's limits as values of the metric, so that they can be drawn beside it.
 * @param {Check} check
 * @param {Direction} direction
 * @param {number | null | undefined} clean the value that a degradation starts from
 */
export function valueLimits(check, direction, clean) {
  if (check.max_degradation_percent == null || clean == null) {
    return [check.min, check.max].filter((limit) => limit != null);
  }
  const allowance = (Math.abs(clean) * check.max_degradation_percent) / 100;
  return [direction === "higher_is_better" ? clean - allowance : clean + allowance];
}

/**
 * Fail outranks na, which outranks pass. It is undefined where nothing was judged.
 * @param {{verdict: Verdict}[]} judgements
 * @returns {Verdict | undefined}
 */
export function worstVerdict(judgements) {
  return inVerdictOrder(judgements)[0]?.verdict;
}

/**
 * @template {{verdict: Verdict}} T
 * @param {T[]} judgements
 */
export function inVerdictOrder(judgements) {
  return judgements.toSorted((a, b) => VERDICT_RANK[a.verdict] - VERDICT_RANK[b.verdict]);
}
