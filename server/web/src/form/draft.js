// The job being written. Its text is what gets submitted; the form's controls are a way to edit it.
import { isRecord, own } from "../base/lists.js";
import { parseLosslessly } from "./json-text.js";

/**
 * RFC 6901, as in the API's validation errors.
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

/**
 * The key that a metric's result will have, which is how thresholds name it.
 * @param {any} metric
 */
function resultKeyOf(metric) {
  return String(metric?.config?.metric_name ?? String(metric?.name).split(".").at(-1));
}

export class Draft {
  text = "";
  /** @type {Named<unknown> | null} null while the form cannot hold the text as it is */
  job = null;
  /** @type {Map<string, Upload>} the latest for each JSON pointer */
  uploads = new Map();
  /** @type {string[]} For each metric, the key that its thresholds have now. */
  boundKeys = [];
  isSubmitting = false;
  isDiscarded = false;
  isStored = true;
  /** @type {((pointer: string) => void)[]} The controls on show that follow other values. */
  watchers = [];
  /** @type {(pointer: string) => void} Called after a control has changed the text. */
  onEdit = () => {};
  /** @type {(focus: string) => void} Called when controls must come or go. */
  onReshape = () => {};

  /**
   * @param {string} text
   * @param {Named<unknown>} setAside values that left the job when the form changed its layout, by
   *     JSON pointer, and that return when it changes back
   */
  constructor(text, setAside = {}) {
    this.setAside = setAside;
    this.setText(text);
  }

  /** @param {string} text */
  setText(text) {
    const job = parseLosslessly(text);
    this.text = text;
    this.job = isRecord(job) ? job : null;
    // The long form of a metric has room for a config.
    this.list(["metrics"]).forEach((name, index) => {
      if (typeof name === "string") {
        this.job = replaced(this.job, ["metrics", index], { name });
      }
    });
    this.boundKeys = this.resultKeys();
  }

  resultKeys() {
    return this.list(["metrics"]).map(resultKeyOf);
  }

  isUploading() {
    return [...this.uploads.values()].some(({ ref, failure }) => !ref && !failure);
  }

  discard() {
    this.isDiscarded = true;
    this.onEdit = () => {};
    this.uploads.forEach(({ controller }) => controller.abort());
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
    if (path[0] === "metrics" && path.length > 2) {
      this.followRename(Number(path[1]));
    } else if (path[0] === "metrics" || path.length === 0) {
      this.boundKeys = this.resultKeys();
    }
    this.text = JSON.stringify(this.job, null, 2);
    this.onEdit(pointerTo(path));
  }

  /**
   * Thresholds stay with their metric when it is renamed. They wait while the name being typed is
   * empty or is another metric's.
   * @param {number} index
   */
  followRename(index) {
    const [before, after] = [this.boundKeys[index], this.resultKeys()[index]];
    const others = this.boundKeys.toSpliced(index, 1);
    if (after === "" || others.includes(after)) {
      return;
    }
    this.boundKeys[index] = after;
    this.list(["thresholds"]).forEach((threshold, at) => {
      if (threshold?.metric === before && !others.includes(before)) {
        this.job = replaced(this.job, ["thresholds", at, "metric"], after);
      }
    });
  }

  /**
   * Gives an empty value its content, whether it is in the job or has been set aside.
   * @param {Path} path
   * @param {string} value
   */
  fillIn(path, value) {
    if (this.get(path) === "") {
      this.set(path, value);
    } else if (this.setAside[pointerTo(path)] === "") {
      this.setAside[pointerTo(path)] = value;
    }
  }

  /**
   * Takes a value out of the job, or brings it back.
   * @param {Path} path
   * @param {boolean} isWanted
   * @param {unknown} blank what it starts as
   */
  include(path, isWanted, blank) {
    const pointer = pointerTo(path);
    const value = this.get(path) ?? this.setAside[pointer];
    this.setAside[pointer] = isWanted ? undefined : value;
    this.set(path, isWanted ? (value ?? blank) : undefined);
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
