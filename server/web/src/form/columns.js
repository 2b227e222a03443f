// The form's controls for a table's `columns`.
import { note } from "../base/blocks.js";
import { el } from "../base/dom.js";
import { isRecord } from "../base/lists.js";
import { pointerTo } from "./draft.js";
import { field } from "./fields.js";

/** @typedef {import("./draft.js").Draft} Draft */

const COLUMNS_PATH = ["dataset", "columns"];

/**
 * One input for each role.
 * @param {Draft} draft
 * @param {string[]} roles those that the job's metrics can read
 */
export function columnsEditor(draft, roles) {
  const mapping = draft.get(COLUMNS_PATH);
  if (mapping !== undefined && !isRecord(mapping)) {
    return field(draft, COLUMNS_PATH, "Columns", { type: "pairs" }, "removable");
  }
  const all = [...new Set([...roles, ...draft.keys(COLUMNS_PATH)])];
  if (all.length === 0) {
    return null;
  }
  const fields = all.map((role) =>
    field(draft, [...COLUMNS_PATH, role], role, { type: "column" }, "optional"),
  );
  return el(
    "div",
    {
      class: "entry",
      role: "group",
      "aria-label": "Columns",
      "data-pointer": pointerTo(COLUMNS_PATH),
    },
    el("h3", {}, "Columns"),
    note("Choose a column for each role that the files call by another name."),
    el("div", { class: "fields narrow" }, fields),
  );
}
