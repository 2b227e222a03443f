// Labelled inputs.
import { el } from "../base/dom.js";

/**
 * @param {string} label
 * @param {Content} control
 */
export function labelled(label, control) {
  return el("label", { class: "field" }, el("span", {}, label), control);
}

/**
 * The chosen value is always offered, even if it is not among the choices.
 * @param {[value: string, label: string][]} choices
 * @param {string} chosen
 * @param {Attributes} attributes
 */
export function dropdown(choices, chosen, attributes) {
  const all = choices.some(([value]) => value === chosen)
    ? choices
    : [[chosen, chosen], ...choices];
  const options = all.map(([value, label]) =>
    el("option", { value, selected: value === chosen }, label),
  );
  return el("select", attributes, options);
}

/**
 * The text of every input, by name. Several inputs may share a name.
 * @param {HTMLFormElement} form
 * @returns {Named<string[]>}
 */
export function formValues(form) {
  const data = new FormData(form);
  return Object.fromEntries([...data.keys()].map((name) => [name, data.getAll(name).map(String)]));
}

/**
 * A row of named inputs.
 * @param {(values: Named<string[]>) => void} onSubmit
 * @param {Content[]} content
 */
export function inputRow(onSubmit, ...content) {
  const form = el("form", { class: "input-row" }, content);
  form.addEventListener("submit", (event) => {
    event.preventDefault();
    onSubmit(formValues(form));
  });
  return form;
}

/**
 * A dropdown that submits its row when it changes.
 * @param {string} label
 * @param {string} name
 * @param {[value: string, label: string][]} choices
 * @param {string} chosen
 */
export function submittingDropdown(label, name, choices, chosen) {
  const select = dropdown(choices, chosen, { name, id: `choose-${name}` });
  select.addEventListener("change", () => select.form?.requestSubmit());
  return labelled(label, select);
}
