// Verdicts and statuses. Each has its own word, sign and outline, so none depends on colour.
import { el, svg } from "./dom.js";
import { humanize } from "./format.js";

export const VERDICT_WORDS = { pass: "Pass", fail: "Fail", na: "N/A" };

/** The order in which verdicts outrank each other, and in which they are listed. */
export const VERDICT_RANK = { fail: 0, na: 1, pass: 2 };

const VERDICT_SIGNS = {
  pass: "M3.5 8.5l3 3 6-7",
  fail: "M4.5 4.5l7 7m0-7l-7 7",
  na: "M5.4 5.6a2.6 2.6 0 1 1 4 2.2c-.9.6-1.4 1-1.4 2M8 12.8v.1",
};

/** @param {Verdict} verdict */
export function verdictSign(verdict) {
  const sign = svg("path", { d: VERDICT_SIGNS[verdict] });
  return svg("svg", { class: "sign", viewBox: "0 0 16 16", "aria-hidden": "true" }, sign);
}

/** @param {Verdict} verdict */
export function verdictBadge(verdict) {
  return el("span", { class: `badge ${verdict}` }, verdictSign(verdict), VERDICT_WORDS[verdict]);
}

/**
 * The verdict of a completed job, else its status. A job that failed gave no verdict on the model,
 * so it must not read as "Fail".
 * @param {Pick<Identity, "status" | "verdict">} job
 */
export function outcomeBadge({ status, verdict }) {
  if (status === "completed" && verdict) {
    return verdictBadge(verdict);
  }
  const word = status === "failed" ? "Error" : humanize(status);
  return el(
    "span",
    { class: `badge ${verdict ?? "pending"}` },
    verdict && verdictSign(verdict),
    word,
  );
}

/** @param {Named<string> | null | undefined} tags */
export function tagChips(tags) {
  return Object.entries(tags ?? {}).map(([name, value]) =>
    el("span", { class: "chip" }, `${name}: ${value}`),
  );
}

/** @param {Identity["policy"]} policy */
export function policyChip(policy) {
  return (
    policy &&
    el("span", { class: "chip policy" }, `policy ${policy.name}, version ${policy.version}`)
  );
}
