// Buttons that call the API, and the alert that appears when a call fails.
import { button, problemBlock } from "../base/blocks.js";
import { el, fill } from "../base/dom.js";
import { shortId } from "../base/format.js";
import { apiPath, download, problemOf, request, sendJson } from "./api.js";
import { redraw } from "./routes.js";

export const CHAMPION = "champion";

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

/** @param {Job} job */
export function cancelButton({ id }) {
  return actionButton("Cancel", () => request(apiPath("jobs", id, "cancel"), { method: "POST" }));
}

/**
 * @param {string} model
 * @param {string} run
 */
export function championButton(model, run) {
  return actionButton("Make champion", async () => {
    const question =
      `Make run ${shortId(run)} the champion of ${model}? ` +
      `Jobs with "compare_to": "alias:${CHAMPION}" will be judged against it.`;
    if (confirm(question)) {
      await sendJson("PUT", apiPath("models", model, "aliases", CHAMPION), JSON.stringify({ run }));
      redraw();
    }
  });
}

/**
 * @param {string} model
 * @param {string} alias
 */
export function removeAliasButton(model, alias) {
  return actionButton("Remove", async () => {
    if (confirm(`Remove the alias ${alias}? Checks that compare with it will be n/a.`)) {
      await request(apiPath("models", model, "aliases", alias), { method: "DELETE" });
      redraw();
    }
  });
}
