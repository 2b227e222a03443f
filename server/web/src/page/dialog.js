// A modal dialog that asks for a reason before it acts.
import { button, problemBlock } from "../base/blocks.js";
import { el, fill } from "../base/dom.js";
import { problemOf } from "./api.js";
import { labelled } from "./inputs.js";
import { redraw } from "./routes.js";

/**
 * A refusal is shown in the dialog, which stays open so that the reason is not lost.
 * @param {object} options
 * @param {string} options.title
 * @param {Content} options.content
 * @param {string} options.action the label of the button
 * @param {boolean} options.needsReason
 * @param {((reason: string) => Promise<unknown>) | null} options.act null if it cannot be done
 */
export function askForReason({ title, content, action, needsReason, act }) {
  const reason = el("textarea", { required: needsReason, autofocus: true });
  const refusal = el("div", { class: "outcome" });
  const confirmButton = el("button", { class: "primary" }, action);
  /** @param {Event} event */
  const onsubmit = async (event) => {
    event.preventDefault();
    confirmButton.disabled = true;
    try {
      await act?.(reason.value.trim());
      dialog.close();
      redraw();
    } catch (error) {
      fill(refusal, problemBlock(problemOf(error)));
      confirmButton.disabled = false;
    }
  };
  const form = el(
    "form",
    { class: "stack", onsubmit },
    el("h2", {}, title),
    content,
    act && labelled(needsReason ? "Reason" : "Reason (optional)", reason),
    refusal,
    el(
      "div",
      { class: "actions" },
      act && confirmButton,
      button("Close", () => dialog.close()),
    ),
  );
  /** @type {HTMLDialogElement} */
  const dialog = el("dialog", { "aria-label": title, onclose: () => dialog.remove() }, form);
  document.body.append(dialog);
  dialog.showModal();
}

export function closeDialogs() {
  document.querySelectorAll("dialog").forEach((dialog) => dialog.remove());
}
