// Writing and submitting a job.
import { button, card, codeBlock, note, problemBlock } from "../base/blocks.js";
import { el, fill } from "../base/dom.js";
import { curlCommands } from "../form/curl.js";
import { Draft } from "../form/draft.js";
import { discardDraft, findDraft, saveDraft } from "../form/drafts.js";
import { formGroups } from "../form/groups.js";
import { jobUnderPolicy } from "../form/policy.js";
import { uploadedNames, uploadsDone } from "../form/uploads.js";
import {
  clearValidationErrors,
  firstControl,
  partAt,
  showValidationErrors,
} from "../form/validation.js";
import { actionButton } from "../page/actions.js";
import { apiPath, getAll, getJson, problemOf, sendJson } from "../page/api.js";
import { addressOf, goTo, withQuery } from "../page/routes.js";
import { pageHeading } from "../run/labels.js";

const BLANK_JOB = { dataset: { truth: "", predictions: "" }, metrics: [], explain: true };

/**
 * @param {ViewRequest} viewRequest
 * @param {FormCatalogue} catalogue
 */
async function startingJob({ query, signal }, { manifests, policies }) {
  const from = query.get("from");
  /** @type {Run | null} */
  const run = from ? await getJson(apiPath("runs", from), signal) : null;
  const policy = policies.find(({ name }) => name === (run?.policy?.name ?? query.get("policy")));
  const example = manifests.find(({ name }) => name === query.get("example"))?.worked_example.job;
  const job = run?.request ?? example ?? BLANK_JOB;
  return policy ? jobUnderPolicy(policy, job) : job;
}

/**
 * @param {Draft} draft
 * @param {Element} form
 * @param {Element} outcome where the server's answer is shown
 */
function submitButtons(draft, form, outcome) {
  let wasSubmitted = false;
  /** @param {boolean} onlyCheck */
  async function send(onlyCheck) {
    const { text } = draft;
    clearValidationErrors(form);
    fill(outcome);
    try {
      const path = withQuery(apiPath("jobs"), { dry_run: onlyCheck ? "true" : null });
      const { id } = await sendJson("POST", path, text);
      if (!onlyCheck) {
        wasSubmitted = true;
        goTo("run", { id });
      } else if (draft.text === text) {
        const valid = "The job is valid. Mistakes in its data show only when it runs.";
        fill(outcome, el("p", { class: "better" }, valid));
      }
    } catch (error) {
      const problem = problemOf(error);
      fill(outcome, problemBlock(problem));
      showValidationErrors(form, problem.errors ?? []);
      firstControl(form.querySelector(":has(> .field-error)") ?? undefined)?.focus();
    }
  }
  /** @param {boolean} onlyCheck */
  async function sendAfterUploads(onlyCheck) {
    fill(outcome, note("Waiting for the uploads."));
    await uploadsDone(draft);
    if (!draft.isDiscarded) {
      await send(onlyCheck);
    }
  }
  // The draft holds the flag, because a look at another view and back makes new buttons.
  async function submitOnce() {
    if (!draft.isSubmitting && !wasSubmitted) {
      draft.isSubmitting = true;
      await sendAfterUploads(false);
      draft.isSubmitting = false;
    }
  }
  return el(
    "div",
    { class: "actions" },
    actionButton("Submit", submitOnce, { class: "primary" }),
    actionButton("Check only", () => sendAfterUploads(true)),
  );
}

/**
 * Browsers offer the clipboard only to HTTPS and localhost. Elsewhere the text is left selected.
 * @param {Element} block
 */
function copyButton(block) {
  return button(isSecureContext ? "Copy" : "Select", () => {
    getSelection()?.selectAllChildren(block);
    navigator.clipboard?.writeText(block.textContent ?? "");
  });
}

/**
 * @param {Draft} draft
 * @param {FormCatalogue} catalogue
 * @param {() => void} save
 */
function jobEditor(draft, catalogue, save) {
  const form = el("div", { class: "stack" });
  const outcome = el("div", { class: "outcome", role: "status" });
  const source = el("textarea", {
    class: "source",
    "aria-label": "The job as JSON",
    spellcheck: "false",
  });
  const commands = codeBlock("");
  const showEdit = () => {
    fill(commands, curlCommands(draft.text, uploadedNames(draft)));
    fill(outcome, draft.isSubmitting && note("Waiting for the uploads."));
    save();
  };
  const unfit =
    "The form will return once the text is a JSON object with no repeated key and no number " +
    "too large for a browser. The text can be submitted as it is.";
  const showForm = () => fill(form, draft.job ? formGroups(draft, catalogue) : card(null, unfit));
  draft.onEdit = (pointer) => {
    source.value = draft.text;
    clearValidationErrors(partAt(form, pointer));
    draft.watchers.forEach((watcher) => watcher(pointer));
    showEdit();
  };
  draft.onReshape = (pointer) => {
    showForm();
    firstControl(partAt(form, pointer))?.focus();
  };
  source.addEventListener("input", () => {
    draft.setText(source.value);
    showForm();
    showEdit();
  });
  source.value = draft.text;
  showForm();
  showEdit();
  const hint = note("Edit it here too, such as to add a sample or further datasets.");
  const side = el(
    "div",
    { class: "stack side" },
    card("The job as JSON", hint, source, submitButtons(draft, form, outcome), outcome),
    card("The same from a terminal", commands, el("div", {}, copyButton(commands))),
  );
  return el("div", { class: "editor" }, form, side);
}

/**
 * @param {AbortSignal} signal
 * @returns {Promise<FormCatalogue>}
 */
async function fetchFormCatalogue(signal) {
  const [manifests, schema, warnings, policies] = await Promise.all([
    getAll(apiPath("metrics"), signal),
    getJson(apiPath("schema"), signal),
    getAll(apiPath("warnings"), signal),
    getAll(apiPath("policies"), signal),
  ]);
  return { manifests, schema, warnings, policies };
}

/**
 * A link from a run, an example or a policy always starts from that job. The address then gains
 * `edited`, so that a reload or the Back button returns to the draft.
 * @type {View}
 */
export async function newJobView(viewRequest) {
  const catalogue = await fetchFormCatalogue(viewRequest.signal);
  const { edited, ...start } = Object.fromEntries(viewRequest.query);
  const origin = withQuery("", start);
  let draft = edited || !origin ? findDraft(origin) : undefined;
  if (!draft) {
    draft = new Draft(JSON.stringify(await startingJob(viewRequest, catalogue), null, 2));
    discardDraft(origin);
  }
  viewRequest.signal.throwIfAborted();
  history.replaceState(null, "", addressOf("new", { ...start, edited: origin && "true" }));
  const opened = draft;
  const startAgain = button("Start again", () => {
    if (confirm("Discard this job, and any upload that has not ended?")) {
      discardDraft(origin);
      discardDraft("");
      goTo("new");
    }
  });
  return [
    pageHeading(
      "New job",
      "Choose what to evaluate, and the limits that it must meet.",
      startAgain,
    ),
    jobEditor(draft, catalogue, () => saveDraft(origin, opened)),
  ];
}
