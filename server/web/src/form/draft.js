// The job being written. Its text is what gets submitted; the form's controls are a way to edit it.
import { isRecord, own } from "../base/lists.js";

/**
 * RFC 6901, as in the API's errors.
 * @param {Path} path
 */
export function pointerTo(path) {
  return path.map((key) => `/${String(key).replaceAll("~", "~0").replaceAll("/", "~1")}`).join("");
}

/**
 * A copy of `holder` with the value at `path` replaced, or removed if it is undefined.
 * @param {any} holder
 * @param {Path} path
 * @param {unknown} value
 * @returns {any}
 */
function replaced(holder, [key, ...rest], value) {
  if (key === undefined) {
    return value;
  }
  const child = replaced(own(holder, String(key)), rest, value);
  if (typeof key === "number") {
    const list = Array.isArray(holder) ? holder : [];
    return child === undefined ? list.toSpliced(key, 1) : list.toSpliced(key, 1, child);
  }
  const record = { ...(isRecord(holder) ? holder : {}), [key]: child };
  if (child === undefined) {
    delete record[key];
  }
  return record;
}

export class Draft {
  text = "";
  /** @type {Named<unknown> | null} null while the text is not a JSON object */
  job = null;
  /** @type {Map<string, Upload>} the latest for each JSON pointer */
  uploads = new Map();
  /** Called after a control has changed the text. */
  onEdit = () => {};
  /** @type {(focus: string) => void} Called when controls must come or go. */
  onReshape = () => {};

  /** @param {unknown} job */
  constructor(job) {
    this.setText(JSON.stringify(job, null, 2));
  }

  /** @param {string} text */
  setText(text) {
    this.text = text;
    try {
      const job = JSON.parse(text);
      this.job = isRecord(job) ? job : null;
    } catch {
      this.job = null;
    }
    // The long form of a metric has room for a config.
    this.list(["metrics"]).forEach((name, index) => {
      if (typeof name === "string") {
        this.job = replaced(this.job, ["metrics", index], { name });
      }
    });
  }

  /**
   * @param {Path} path
   * @returns {any}
   */
  get(path) {
    return path.reduce((/** @type {any} */ holder, key) => own(holder, String(key)), this.job);
  }

  /**
   * @param {Path} path
   * @returns {any[]}
   */
  list(path) {
    const value = this.get(path);
    return Array.isArray(value) ? value : [];
  }

  /** @param {Path} path */
  keys(path) {
    const value = this.get(path);
    return isRecord(value) ? Object.keys(value) : [];
  }

  /**
   * @param {Path} path
   * @param {unknown} value undefined removes it
   */
  set(path, value) {
    this.job = replaced(this.job, path, value);
    this.text = JSON.stringify(this.job, null, 2);
    this.onEdit();
  }

  /**
   * Like set(), for a change that adds or removes controls.
   * @param {Path} path
   * @param {unknown} value
   */
  reshape(path, value) {
    this.set(path, value);
    this.onReshape(pointerTo(path));
  }
}
