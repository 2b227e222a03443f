// The verdict and its reasons.
import { VERDICT_WORDS, verdictBadge, verdictSign } from "../base/badges.js";
import { el } from "../base/dom.js";
import { counted } from "../base/format.js";
import { inVerdictOrder } from "./criteria.js";

/** @param {Run} run */
function verdictSummary({ status, checks }) {
  if (status !== "completed") {
    const ending = status === "failed" ? "ended in an error" : "was cancelled";
    return `The job ${ending}, so the model was not judged. This is not a pass.`;
  }
  if (checks.length === 0) {
    return "The job set no thresholds, so nothing was judged. This is not a pass.";
  }
  const total = counted(checks.length, "check");
  const failed = checks.filter(({ verdict }) => verdict === "fail").length;
  const undecided = checks.filter(({ verdict }) => verdict === "na").length;
  if (failed > 0) {
    const rest = undecided > 0 ? `, and ${undecided} could not be judged` : "";
    return `${failed} of ${total} failed${rest}.`;
  }
  return undecided > 0
    ? `${undecided} of ${total} could not be judged. This is not a pass.`
    : `${checks.length} of ${total} passed.`;
}

/** @param {Run} run */
export function verdictSection(run) {
  const { verdict, error, warnings } = run;
  const reasons = inVerdictOrder(run.checks).map((check) =>
    el("li", {}, verdictBadge(check.verdict), el("span", {}, check.reason)),
  );
  const caution = warnings.length > 0 && ` The run has ${counted(warnings.length, "warning")}.`;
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
        el("p", {}, verdictSummary(run), caution),
      ),
    ),
    error && el("p", { class: "cause" }, el("strong", {}, error.title), el("br"), error.detail),
    reasons.length > 0 && el("ul", { class: "reasons" }, reasons),
  );
}
