// Writing and submitting a job.
import { button, card, codeBlock, note, problemBlock } from "../base/blocks.js";
import { el, fill } from "../base/dom.js";
import { curlCommands } from "../form/curl.js";
import { Draft } from "../form/draft.js";
import { firstControl, partAt, showValidationErrors } from "../form/validation.js";
import { formGroups } from "../form/groups.js";
import { uploadedNames, uploadsDone } from "../form/uploads.js";
import { actionButton } from "../page/actions.js";
import { apiPath, getJson, problemOf, sendJson } from "../page/api.js";
import { goTo, withQuery } from "../page/routes.js";
import { pageHeading } from "../run/labels.js";

/** @type {Map<string, Draft>} Drafts outlast a look at another view. The key is their origin. */
const openDrafts = new Map();

/**
 * @param {ViewRequest} viewRequest
 * @param {Manifest[]} manifests
 */
async function startingJob({ query, signal }, manifests) {
  const from = query.get("from");
  if (from) {
    return (await getJson(apiPath("runs", from), signal)).request;
  }
  const example = manifests.find(({ name }) => name === query.get("example"))?.worked_example.job;
  return example ?? { dataset: { truth: "", predictions: "" }, metrics: [], explain: true };
}

/**
 * @param {Draft} draft
 * @param {Element} form
 */
function submitControls(draft, form) {
  const outcome = el("div", { class: "outcome", role: "status" });
  /** @param {boolean} onlyCheck */
  async function submit(onlyCheck) {
    await uploadsDone(draft);
    fill(outcome);
    showValidationErrors(form, []);
    try {
      const path = withQuery(apiPath("jobs"), { dry_run: onlyCheck ? "true" : null });
      const { id } = await sendJson("POST", path, draft.text);
      if (onlyCheck) {
        fill(
          outcome,
          el(
            "p",
            { class: "better" },
            "The job is valid. Faults in its data show only when it runs.",
          ),
        );
      } else {
        goTo("run", { id });
      }
    } catch (error) {
      const problem = problemOf(error);
      fill(outcome, problemBlock(problem));
      showValidationErrors(form, problem.errors ?? []);
      firstControl(form.querySelector(":has(> .field-error)") ?? undefined)?.focus();
    }
  }
  const buttons = [
    actionButton("Submit", () => submit(false), { class: "primary" }),
    actionButton("Check only", () => submit(true)),
  ];
  return [el("div", { class: "actions" }, buttons), outcome];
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
 * @param {Manifest[]} manifests
 */
function jobEditor(draft, manifests) {
  const form = el("div", { class: "stack" });
  const source = el("textarea", {
    class: "source",
    "aria-label": "The job as JSON",
    spellcheck: "false",
  });
  const commands = codeBlock("");
  const showCommands = () => fill(commands, curlCommands(draft.text, uploadedNames(draft)));
  const showForm = () =>
    fill(
      form,
      draft.job
        ? formGroups(draft, manifests)
        : card(null, "The form will return once the text is a JSON object."),
    );
  draft.onEdit = () => {
    source.value = draft.text;
    showCommands();
  };
  draft.onReshape = (pointer) => {
    showForm();
    firstControl(partAt(form, pointer))?.focus();
  };
  source.addEventListener("input", () => {
    draft.setText(source.value);
    showForm();
    showCommands();
  });
  showForm();
  draft.onEdit();
  const hint = note("Edit it here too, such as to add a sample or further datasets.");
  const side = el(
    "div",
    { class: "stack side" },
    card("The job as JSON", hint, source, submitControls(draft, form)),
    card("The same from a terminal", commands, el("div", {}, copyButton(commands))),
  );
  return el("div", { class: "editor" }, form, side);
}

/** @type {View} */
export async function newJobView(viewRequest) {
  /** @type {List<Manifest>} */
  const { items } = await getJson(apiPath("metrics"), viewRequest.signal);
  const origin = viewRequest.query.toString();
  const draft = openDrafts.get(origin) ?? new Draft(await startingJob(viewRequest, items));
  openDrafts.set(origin, draft);
  const startAgain = button("Start again", () => {
    openDrafts.clear();
    goTo("new");
  });
  return [
    pageHeading(
      "New job",
      "Choose the data, the metrics and the limits that they must meet.",
      startAgain,
    ),
    jobEditor(draft, items),
  ];
}
