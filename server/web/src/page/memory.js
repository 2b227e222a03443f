// What the browser keeps for the page. Where storage is blocked, it lasts until the next reload.

/** @type {Map<string, string | null>} */
const rememberedNow = new Map();

/** @param {"token" | "theme"} name */
export function recall(name) {
  try {
    return sessionStorage.getItem(`assay-${name}`) ?? localStorage.getItem(`assay-${name}`);
  } catch {
    return rememberedNow.get(name) ?? null;
  }
}

/**
 * @param {"token" | "theme"} name
 * @param {string | null} value null forgets it
 * @param {boolean} [lasting] whether it outlives the tab
 */
export function remember(name, value, lasting = false) {
  try {
    sessionStorage.removeItem(`assay-${name}`);
    localStorage.removeItem(`assay-${name}`);
    if (value != null) {
      (lasting ? localStorage : sessionStorage).setItem(`assay-${name}`, value);
    }
  } catch {
    rememberedNow.set(name, value);
  }
}
