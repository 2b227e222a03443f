// The browser's storage. Where it is blocked, values last until the next reload.

/** @type {Map<string, string | null>} */
const storedInMemory = new Map();

/** @param {"token" | "theme"} name */
export function loadStored(name) {
  try {
    return sessionStorage.getItem(`assay-${name}`) ?? localStorage.getItem(`assay-${name}`);
  } catch {
    return storedInMemory.get(name) ?? null;
  }
}

/**
 * @param {"token" | "theme"} name
 * @param {string | null} value null forgets it
 * @param {boolean} [lasting] whether it outlives the tab
 */
export function store(name, value, lasting = false) {
  try {
    sessionStorage.removeItem(`assay-${name}`);
    localStorage.removeItem(`assay-${name}`);
    if (value != null) {
      (lasting ? localStorage : sessionStorage).setItem(`assay-${name}`, value);
    }
  } catch {
    storedInMemory.set(name, value);
  }
}
