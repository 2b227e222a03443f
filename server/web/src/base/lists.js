// Helpers for objects and lists. Keys come from users, so a key may be "constructor".

/**
 * @template T
 * @param {Named<T> | null | undefined} record
 * @param {string} key
 */
export function own(record, key) {
  return record && Object.hasOwn(record, key) ? record[key] : undefined;
}

/**
 * @param {unknown} value
 * @returns {value is Named<any>}
 */
export function isRecord(value) {
  return typeof value === "object" && value !== null && !Array.isArray(value);
}

/**
 * @template T
 * @param {T[]} items
 * @param {(item: T) => string} keyOf
 */
export function groupBy(items, keyOf) {
  /** @type {Map<string, T[]>} */
  const groups = new Map();
  for (const item of items) {
    const key = keyOf(item);
    const group = groups.get(key) ?? [];
    group.push(item);
    groups.set(key, group);
  }
  return groups;
}

/**
 * Every key of some records, in the order first seen.
 * @param {(object | null | undefined)[]} records
 */
export function keysOf(records) {
  return [...new Set(records.flatMap((record) => Object.keys(record ?? {})))];
}
