// Converts between a control's text and a value in the job. Text that cannot be converted without
// loss goes into the job as typed, so that the server refuses it instead of the form changing it.
import { formatSetting } from "../base/format.js";
import { isRecord, own } from "../base/lists.js";
import { parseLosslessly } from "./json-text.js";

/** @param {string} text */
function jsonOrText(text) {
  return parseLosslessly(text) ?? text;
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

/** @param {string} text */
function splitPairs(text) {
  return filledLines(text).map((line) => line.split(/\s*=\s*(.*)/, 2));
}

/**
 * Why lines of name=value cannot become an object, or null.
 * @param {string} text
 */
function pairsMistake(text) {
  const pairs = splitPairs(text);
  const bare = pairs.find((pair) => pair.length < 2);
  if (bare) {
    return `“${bare[0]}” has no value. Write it as ${bare[0]}=VALUE.`;
  }
  const names = pairs.map(([name]) => name);
  const repeated = names.find((name, index) => names.indexOf(name) < index);
  return repeated == null
    ? null
    : `“${repeated}” is given twice, and can have only one value here.`;
}

/** @param {string} text */
function readPairs(text) {
  if (/^\s*\{/.test(text)) {
    return jsonOrText(text);
  }
  return pairsMistake(text) ? text : Object.fromEntries(splitPairs(text));
}

/**
 * An object that lines cannot hold, such as one with "=" in a name, is written as JSON.
 * @param {unknown} value
 */
function writePairs(value) {
  if (!isRecord(value)) {
    return formatSetting(value);
  }
  const lines = Object.entries(value)
    .map(([name, one]) => `${name}=${formatSetting(one)}`)
    .join("\n");
  return JSON.stringify(readPairs(lines)) === JSON.stringify(value) ? lines : JSON.stringify(value);
}

/**
 * @typedef {object} Conversion
 * @property {(text: string) => unknown} read
 * @property {(value: unknown) => string} [write]
 * @property {(text: string) => string | null} [mistake] why read() gave the text back unconverted
 * @property {boolean} [hasLines]
 */

/** @type {Named<Conversion>} */
const CONVERSIONS = {
  string: { read: (text) => text },
  ref: { read: structureOrText },
  // Two quotes name the column that has no name, such as pandas' index.
  column: {
    read: (text) => (text === '""' ? "" : structureOrText(text)),
    write: (value) => formatSetting(value) || '""',
  },
  lines: {
    read: (text) => filledLines(text).map(structureOrText),
    write: (value) => [value].flat().map(formatSetting).join("\n"),
    hasLines: true,
  },
  pairs: { read: readPairs, write: writePairs, mistake: pairsMistake, hasLines: true },
};

/**
 * Where text is allowed, what is typed stays text: version 1.10 is not the number 1.1.
 * @param {Schema} schema
 * @returns {Conversion}
 */
export function conversionFor({ type }) {
  const types = [type ?? []].flat().filter((one) => one !== "null");
  const isText = types.includes("string") && !types.includes("object") && !types.includes("array");
  return own(CONVERSIONS, isText ? "string" : types.join()) ?? { read: jsonOrText };
}
