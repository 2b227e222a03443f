// Buttons that call the API, and the alert that appears when a call fails.
import { button, problemBlock } from "../base/blocks.js";
import { el, fill } from "../base/dom.js";
import { shortId } from "../base/format.js";
import { runName } from "../run/labels.js";
import { apiPath, download, problemOf, request } from "./api.js";
import { currentCaller, hasRole } from "./session.js";

/** The corner of the window where failures appear. */
export const alertArea = el("div", { class: "alerts" });

/** @param {unknown} error */
export function showAlert(error) {
  fill(alertArea, problemBlock(problemOf(error)), button("Dismiss", clearAlert));
}

export function clearAlert() {
  fill(alertArea);
}

/**
 * Ignores further presses until its action ends. It is not disabled, which would drop the focus.
 * @param {string} label
 * @param {() => Promise<unknown>} action
 * @param {Attributes} [attributes]
 */
export function actionButton(label, action, attributes) {
  const control = button(
    label,
    async () => {
      if (control.ariaBusy) {
        return;
      }
      control.ariaBusy = "true";
      clearAlert();
      await action().catch(showAlert);
      control.ariaBusy = null;
    },
    attributes,
  );
  return control;
}

/**
 * @param {string} label
 * @param {string} path
 * @param {string} fileName
 * @param {Attributes} [attributes]
 */
export function downloadButton(label, path, fileName, attributes) {
  return actionButton(label, () => download(path, fileName), attributes);
}

/**
 * It asks first, because rows move as jobs end and a click may land on another job's button.
 * @param {Job} job
 */
export function cancelButton(job) {
  const owner = job.submitted_by ? `, submitted by ${job.submitted_by}` : "";
  const cancel = async () => {
    if (confirm(`Cancel job ${shortId(job.id)} of ${runName(job)}${owner}?`)) {
      await request(apiPath("jobs", job.id, "cancel"), { method: "POST" });
    }
  };
  const isOwn = hasRole("submitter") && job.submitted_by === currentCaller().name;
  return (isOwn || hasRole("approver")) && actionButton("Cancel", cancel);
}
