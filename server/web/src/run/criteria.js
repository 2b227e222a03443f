// Reads a run's checks: their limits, and which values they bear on. The server words them.
import { VERDICT_RANK } from "../base/badges.js";
import { formatName } from "../base/format.js";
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
 * The place that a check narrows to, in which any name may be "*".
 * @param {Check} check
 * @param {Result | undefined} result
 * @returns {Place}
 */
export function placeOf(check, result) {
  if (check.place) {
    return check.place;
  }
  // Older runs have no `place`. A check may name a pair of columns in either order.
  const written = Object.entries(check.slice ?? {});
  /** @type {(pairs: typeof written, side: 0 | 1) => string} */
  const joined = (pairs, side) => pairs.map((pair) => pair[side]).join(" & ");
  const slice = own(result?.slices, joined(written, 0)) ? written : written.toReversed();
  const isEvery = slice.every(([, group]) => group === EVERY);
  // The classes true and "1.0" may be listed as 1.
  const spellings = check.class == null ? [] : [String(check.class), String(Number(check.class))];
  return {
    variant: check.variant ?? (check.max_degradation_percent == null ? undefined : EVERY),
    class: spellings.find((name) => own(result?.classes, name)) ?? spellings[0],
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

/**
 * @param {Check} check
 * @param {Judgement} judgement the check itself, or one of its parts
 * @param {Result | undefined} result
 * @returns {Place}
 */
function placeOfJudgement(check, judgement, result) {
  const whole = placeOf(check, result);
  /** @type {(key: "variant" | "class" | "group") => string | undefined} */
  const narrowed = (key) =>
    judgement === check ? whole[key] : (judgement[key]?.toString() ?? whole[key]);
  return {
    ...whole,
    variant: narrowed("variant"),
    class: narrowed("class"),
    group: narrowed("group"),
  };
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
    for (const judgement of check.parts ?? [check]) {
      const at = placeKey(placeOfJudgement(check, judgement, run.results[key]));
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
  if (direction === "closer_to_zero") {
    return [-1, 1].map((sign) => sign * (Math.abs(clean) + allowance));
  }
  return [direction === "higher_is_better" ? clean - allowance : clean + allowance];
}

/**
 * A number that grows as the value gets better, for putting values in order.
 * @param {number | null} value
 * @param {Direction} direction
 */
export function goodness(value, direction) {
  const number = value ?? 0;
  return { higher_is_better: number, lower_is_better: -number, closer_to_zero: -Math.abs(number) }[
    direction
  ];
}

/**
 * Where a result's checks failed. A check on "*" gives the place of each part that failed.
 * @param {Run} run
 * @param {string} key
 */
export function failedPlaces(run, key) {
  return run.checks
    .filter((check) => check.result === key && check.verdict === "fail")
    .flatMap((check) =>
      (check.parts ?? [check])
        .filter(({ verdict }) => verdict === "fail")
        .map((judgement) => placeOfJudgement(check, judgement, run.results[key])),
    );
}

/**
 * Fail outranks na, which outranks pass. It is undefined where nothing was judged.
 * @param {{verdict: Verdict}[]} judgements
 * @returns {Verdict | undefined}
 */
export function worstVerdict(judgements) {
  return judgements
    .map(({ verdict }) => verdict)
    .sort((a, b) => VERDICT_RANK[a] - VERDICT_RANK[b])[0];
}
