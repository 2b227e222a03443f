// The verdict, and each check's reason with its warnings and its waiver.
import { VERDICT_RANK, VERDICT_WORDS, verdictBadge, verdictSign } from "../base/badges.js";
import { el } from "../base/dom.js";
import { counted, formatTime, sentence } from "../base/format.js";

/** @param {Run} run */
function verdictSummary({ verdict, headline, warnings, waivers = [] }) {
  return [
    sentence(headline),
    verdict === "na" && "This is not a pass.",
    waivers.length > 0 && `${counted(waivers.length, "check was", "checks were")} waived.`,
    warnings.length > 0 && `The run has ${counted(warnings.length, "warning")}.`,
  ]
    .filter(Boolean)
    .join(" ");
}

/**
 * @param {string} label
 * @param {string[]} codes
 */
function codesLine(label, codes) {
  const items = codes.map((code, index) => [index > 0 && ", ", el("code", {}, code)]);
  return codes.length > 0 && el("p", { class: "note" }, label, items);
}

/** @param {Waiver} waiver */
function waiverLine({ actor, at, reason }) {
  const by = actor ? ` by ${actor}` : "";
  return el(
    "p",
    { class: "waiver" },
    el("strong", {}, "Waived"),
    `${by}, ${formatTime(at)}: ${reason}`,
  );
}

/**
 * @param {Run} run
 * @param {number} index
 * @param {Content} buttons
 */
function reasonItem({ checks, waivers = [] }, index, buttons) {
  const { verdict, name, reason, warnings = [] } = checks[index];
  return el(
    "li",
    {},
    verdictBadge(verdict),
    el(
      "div",
      {},
      name != null && el("strong", {}, `${name}: `),
      reason,
      codesLine("Warnings that made it n/a: ", warnings),
      waivers.filter(({ check }) => check === index).map(waiverLine),
    ),
    el("div", { class: "actions" }, buttons),
  );
}

/**
 * @param {Run} run
 * @param {(check: number) => Content} [checkButtons]
 */
export function verdictSection(run, checkButtons) {
  const { verdict, error, checks } = run;
  const reasons = [...checks.keys()]
    .sort((a, b) => VERDICT_RANK[checks[a].verdict] - VERDICT_RANK[checks[b].verdict])
    .map((index) => reasonItem(run, index, checkButtons?.(index)));
  return el(
    "section",
    { class: `verdict ${verdict}`, "aria-label": "Verdict" },
    el(
      "div",
      { class: "banner" },
      el("div", { class: "seal" }, verdictSign(verdict)),
      el(
        "div",
        {},
        el("h2", {}, VERDICT_WORDS[verdict]),
        el("p", {}, verdictSummary(run)),
        codesLine("The job accepts the warnings ", run.accept ?? []),
      ),
    ),
    error && el("p", { class: "cause" }, el("strong", {}, error.title), el("br"), error.detail),
    reasons.length > 0 && el("ul", { class: "reasons" }, reasons),
  );
}
