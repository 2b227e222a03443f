// Controls that each edit one value of the draft. Only the server judges a value.
import { button, note, prose } from "../base/blocks.js";
import { el, fill } from "../base/dom.js";
import { formatSetting, humanize, sentence } from "../base/format.js";
import { own } from "../base/lists.js";
import { dropdown, labelled } from "../page/inputs.js";
import { conversionFor } from "./conversions.js";
import { pointerTo } from "./draft.js";
import { uploadControls } from "./uploads.js";

/** @typedef {import("./draft.js").Draft} Draft */

/**
 * @param {string} title
 * @param {Path | null} path
 * @param {Content[]} content
 */
export function formGroup(title, path, ...content) {
  const attributes = {
    class: "card",
    "aria-label": title,
    "data-pointer": path && pointerTo(path),
  };
  return el("section", attributes, el("h2", {}, title), content);
}

/**
 * @param {Draft} draft
 * @param {Path} path
 * @param {Schema} schema
 * @param {boolean} isOptional whether emptying it removes the key
 */
function boundInput(draft, path, schema, isOptional) {
  const { read, write = formatSetting, hasLines } = conversionFor(schema);
  const value = draft.get(path);
  const text = value === undefined ? "" : write(value);
  const isBoolean = [schema.type].flat().every((one) => one === "boolean" || one === "null");
  const choices = isBoolean ? [true, false] : schema.enum?.filter((one) => one != null);
  const attributes = {
    placeholder: schema.examples?.map(formatSetting).join("\n"),
    spellcheck: "false",
  };
  const input = choices
    ? dropdown(
        choices.map((choice) => [String(choice), String(choice)]),
        text,
        {},
      )
    : el(hasLines ? "textarea" : "input", attributes);
  input.value = text;
  input.addEventListener(choices ? "change" : "input", () =>
    draft.set(path, isOptional && input.value === "" ? undefined : read(input.value)),
  );
  return input;
}

/**
 * Says why the input's text could not be converted, as it is typed.
 * @param {HTMLElement & {value: string}} input
 * @param {Schema} schema
 */
function conversionMessage(input, schema) {
  const { read, mistake } = conversionFor(schema);
  const message = el("p", { class: "worse hint" });
  const show = () => fill(message, typeof read(input.value) === "string" && mistake?.(input.value));
  input.addEventListener("input", show);
  show();
  return message;
}

/**
 * @param {Draft} draft
 * @param {Path} path
 * @param {string} label
 */
export function removeButton(draft, path, label) {
  const attributes = { class: "remove", "aria-label": `Remove ${label}`, title: `Remove ${label}` };
  return button("×", () => draft.reshape(path, undefined), attributes);
}

/**
 * @param {Draft} draft
 * @param {Path} path
 * @param {string} label
 * @param {Schema} schema
 * @param {"optional" | "required" | "removable"} presence
 */
export function field(draft, path, label, schema, presence) {
  const input = boundInput(draft, path, schema, presence === "optional");
  return el(
    "div",
    {
      class: schema.type === "ref" ? "setting whole-row" : "setting",
      "data-pointer": pointerTo(path),
    },
    labelled(label, input),
    schema.type === "ref" && uploadControls(draft, path, input),
    presence === "removable" && removeButton(draft, path, label),
    schema.type === "pairs" && conversionMessage(input, schema),
    note(schema.description && prose(sentence(schema.description))),
  );
}

/**
 * A dropdown and a button. Arrow keys change a closed dropdown, so a change alone must not add.
 * @param {string} label
 * @param {HTMLSelectElement | HTMLInputElement} control
 * @param {(choice: string) => void} onAdd
 */
export function adder(label, control, onAdd) {
  control.ariaLabel = label;
  const add = () => (control.value === "" ? control.focus() : onAdd(control.value));
  return el("div", { class: "adder" }, control, button("Add", add, { "aria-label": label }));
}

/**
 * A field for each key that an object has, and a way to add the known keys that it lacks.
 * @param {Draft} draft
 * @param {Path} path
 * @param {Named<Schema>} known
 * @param {{required?: string[], elsewhere?: string[], beforeAdd?: (key: string) => void}} options
 *     `elsewhere` lists the keys that other controls edit
 */
export function settingsEditor(draft, path, known, options = {}) {
  const { required = [], elsewhere = [], beforeAdd } = options;
  const isHere = (/** @type {string} */ key) => !elsewhere.includes(key);
  const present = [...new Set([...required, ...draft.keys(path)])].filter(isHere);
  const fields = present.map((key) =>
    field(
      draft,
      [...path, key],
      humanize(key),
      own(known, key) ?? {},
      required.includes(key) ? "required" : "removable",
    ),
  );
  const absent = Object.keys(known).filter((key) => isHere(key) && !present.includes(key));
  const choices = dropdown([["", "Add a setting…"]], "", {});
  choices.append(...absent.map((key) => el("option", { value: key }, humanize(key))));
  return [
    fields.length > 0 && el("div", { class: "fields" }, fields),
    absent.length > 0 &&
      adder("Add a setting", choices, (key) => {
        beforeAdd?.(key);
        draft.reshape([...path, key], known[key].default ?? "");
      }),
  ];
}

/**
 * One metric, threshold or variant.
 * @param {Draft} draft
 * @param {Path} path
 * @param {string} title
 * @param {Content[]} content
 */
export function formEntry(draft, path, title, ...content) {
  const heading = el(
    "div",
    { class: "toolbar" },
    el("h3", {}, title),
    removeButton(draft, path, title),
  );
  return el(
    "div",
    { class: "entry", role: "group", "aria-label": title, "data-pointer": pointerTo(path) },
    heading,
    content,
  );
}
