// The browser's storage. Where it is blocked or full, a value lasts until the next reload.

/** @typedef {"token" | "theme" | "drafts"} StoredName */

/** @type {Map<StoredName, string | null>} */
const storedInMemory = new Map();

/** @param {StoredName} name */
export function loadStored(name) {
  if (storedInMemory.has(name)) {
    return storedInMemory.get(name) ?? null;
  }
  try {
    return sessionStorage.getItem(`assay-${name}`) ?? localStorage.getItem(`assay-${name}`);
  } catch {
    return null;
  }
}

/**
 * @param {StoredName} name
 * @param {string | null} value null removes it
 * @param {boolean} [lasting] whether it outlives the tab
 * @returns {boolean} whether it will outlast a reload
 */
export function store(name, value, lasting = false) {
  storedInMemory.delete(name);
  try {
    sessionStorage.removeItem(`assay-${name}`);
    localStorage.removeItem(`assay-${name}`);
    if (value != null) {
      (lasting ? localStorage : sessionStorage).setItem(`assay-${name}`, value);
    }
    return true;
  } catch {
    storedInMemory.set(name, value);
    return false;
  }
}
