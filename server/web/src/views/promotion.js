// The buttons that promote a run, waive one of its checks, or remove an alias.
import { button, note, problemBlock } from "../base/blocks.js";
import { el } from "../base/dom.js";
import { shortId } from "../base/format.js";
import { actionButton } from "../page/actions.js";
import { apiPath, getJson, problemOf, request, sendJson } from "../page/api.js";
import { askForReason } from "../page/dialog.js";
import { redraw, withQuery } from "../page/routes.js";
import { currentCaller, hasRole } from "../page/session.js";
import { runName } from "../run/labels.js";
import { verdictSection } from "../run/verdict.js";

export const CHAMPION = "champion";

/**
 * The dialog shows the verdict of the whole run, and the server's refusal if there would be one.
 * @param {string} model
 * @param {string} id
 */
async function askToPromote(model, id) {
  const path = apiPath("models", model, "aliases", CHAMPION);
  /** @type {[Run, Problem | null]} */
  const [run, refusal] = await Promise.all([
    getJson(apiPath("runs", id), null),
    sendJson("PUT", withQuery(path, { dry_run: "true" }), JSON.stringify({ run: id })).then(
      () => null,
      problemOf,
    ),
  ]);
  const effect = `Jobs with "compare_to": "alias:${CHAMPION}" will be judged against it.`;
  const promote = (/** @type {string} */ reason) =>
    sendJson("PUT", path, JSON.stringify({ run: id, reason: reason || undefined }));
  askForReason({
    title: `Make run ${shortId(id)} of ${runName(run)} the champion?`,
    content: [
      verdictSection(run),
      refusal ? problemBlock({ ...refusal, title: "It cannot be promoted" }) : note(effect),
    ],
    action: run.verdict === "pass" ? "Promote" : "Promote, though it did not pass",
    needsReason: false,
    act: refusal ? null : promote,
  });
}

/**
 * @param {string} model
 * @param {string} id the run's
 */
export function championButton(model, id) {
  return hasRole("submitter") && actionButton("Make champion", () => askToPromote(model, id));
}

/**
 * Nobody may waive a check of a run that they submitted.
 * @param {Run} run
 * @param {number} index the check's
 */
export function waiveButton(run, index) {
  const check = run.checks[index];
  const { name } = currentCaller();
  const isOpen = check.verdict !== "pass" && !run.waivers?.some((one) => one.check === index);
  if (!run.policy || !isOpen || !hasRole("approver") || (name && name === run.submitted_by)) {
    return null;
  }
  const path = apiPath("runs", run.id ?? "", "waivers");
  return button("Waive", () =>
    askForReason({
      title: `Waive ${check.name ?? "this check"}?`,
      content: [
        el("p", {}, check.reason),
        note(
          "The verdict stays as it is, but this check no longer stops a promotion. Your name " +
            "and reason are kept for good.",
        ),
      ],
      action: "Waive the check",
      needsReason: true,
      act: (reason) => sendJson("POST", path, JSON.stringify({ check: index, reason })),
    }),
  );
}

/**
 * @param {string} model
 * @param {string} alias
 */
export function removeAliasButton(model, alias) {
  const remove = async () => {
    if (confirm(`Remove the alias ${alias}? Checks that compare with it will be n/a.`)) {
      await request(apiPath("models", model, "aliases", alias), { method: "DELETE" });
      redraw();
    }
  };
  return hasRole("admin") && actionButton("Remove", remove);
}
