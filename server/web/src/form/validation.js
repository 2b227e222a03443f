// Shows the validation errors of a refused job beside the controls that they are about.
import { el } from "../base/dom.js";

/**
 * The part of the form for a JSON pointer, or else for the nearest value that holds it.
 * @param {Element} form
 * @param {string} pointer
 */
export function partAt(form, pointer) {
  const parts = [...form.querySelectorAll("[data-pointer]")];
  // Document order puts inner parts after outer ones.
  return parts.findLast((part) =>
    `${pointer}/`.startsWith(`${part.getAttribute("data-pointer")}/`),
  );
}

/** @param {Element | undefined} part */
export function firstControl(part) {
  return /** @type {HTMLElement | null | undefined} */ (
    part?.querySelector("input, select, textarea")
  );
}

/** @param {Element | undefined} part the whole form, or the part of it that was edited */
export function clearValidationErrors(part) {
  part?.querySelectorAll(".field-error").forEach((message) => message.remove());
  part?.querySelectorAll("[aria-invalid]").forEach((control) => {
    control.removeAttribute("aria-invalid");
    control.removeAttribute("aria-describedby");
  });
}

/**
 * @param {Element} form
 * @param {NonNullable<Problem["errors"]>} errors
 */
export function showValidationErrors(form, errors) {
  errors.forEach(({ pointer, detail }, index) => {
    const part = partAt(form, pointer);
    const id = `field-error-${index}`;
    part?.append(el("p", { class: "field-error", id }, detail));
    if (part?.matches(".setting")) {
      firstControl(part)?.setAttribute("aria-invalid", "true");
      firstControl(part)?.setAttribute("aria-describedby", id);
    }
  });
}
