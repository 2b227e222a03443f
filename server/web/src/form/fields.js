// Controls that each edit one value of the draft. None judges a value: what cannot be converted
// goes in as typed, so that the server refuses it instead of the form dropping it.
import { button, note, prose } from "../base/blocks.js";
import { el } from "../base/dom.js";
import { formatSetting, humanize } from "../base/format.js";
import { isRecord, own } from "../base/lists.js";
import { dropdown, labelled } from "../page/inputs.js";
import { pointerTo } from "./draft.js";
import { uploadControls } from "./uploads.js";

/** @typedef {import("./draft.js").Draft} Draft */

/** @param {string} text */
function jsonOrText(text) {
  try {
    const value = JSON.parse(text);
    return value === null || Math.abs(value) === Infinity ? text : value;
  } catch {
    return text;
  }
}

/** @param {string} text */
function structureOrText(text) {
  return /^\s*[[{]/.test(text) ? jsonOrText(text) : text;
}

/** @param {string} text */
function filledLines(text) {
  return text
    .split("\n")
    .map((line) => line.trim())
    .filter(Boolean);
}

/** @type {Named<{read: (text: string) => unknown, write?: (value: unknown) => string}>} */
const CONVERSIONS = {
  string: { read: (text) => text },
  ref: { read: structureOrText },
  lines: {
    read: (text) => filledLines(text).map(structureOrText),
    write: (value) => [value].flat().map(formatSetting).join("\n"),
  },
  pairs: {
    read: (text) =>
      Object.fromEntries(
        filledLines(text).map((line) => {
          const [name, ...value] = line.split("=");
          return [name.trim(), value.join("=").trim()];
        }),
      ),
    write: (value) =>
      Object.entries(isRecord(value) ? value : {})
        .map(([name, one]) => `${name}=${formatSetting(one)}`)
        .join("\n"),
  },
};

/**
 * @param {Draft} draft
 * @param {Path} path
 * @param {Schema} schema
 * @param {boolean} isOptional whether emptying it removes the key
 */
function boundInput(draft, path, schema, isOptional) {
  const type = [schema.type]
    .flat()
    .filter((one) => one !== "null")
    .join();
  const { read = jsonOrText, write } = own(CONVERSIONS, type) ?? {};
  const value = draft.get(path);
  const text = value === undefined ? "" : (write ?? formatSetting)(value);
  const choices = type === "boolean" ? [true, false] : schema.enum?.filter((one) => one != null);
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
    : el(write ? "textarea" : "input", attributes);
  input.value = text;
  input.addEventListener(choices ? "change" : "input", () =>
    draft.set(path, isOptional && input.value === "" ? undefined : read(input.value)),
  );
  return input;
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
    note(schema.description && prose(schema.description)),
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
 * @param {string[]} required
 */
export function settingsEditor(draft, path, known, required = []) {
  const present = [...new Set([...required, ...draft.keys(path)])];
  const fields = present.map((key) =>
    field(
      draft,
      [...path, key],
      humanize(key),
      own(known, key) ?? {},
      required.includes(key) ? "required" : "removable",
    ),
  );
  const absent = Object.keys(known).filter((key) => !present.includes(key));
  const choices = dropdown([["", "Add a setting…"]], "", {});
  choices.append(...absent.map((key) => el("option", { value: key }, humanize(key))));
  return [
    fields.length > 0 && el("div", { class: "fields" }, fields),
    absent.length > 0 &&
      adder("Add a setting", choices, (key) =>
        draft.reshape([...path, key], known[key].default ?? ""),
      ),
  ];
}
