// Hash routes. The URL's fragment decides all that a view shows, so any view can be shared.
import { el } from "../base/dom.js";

/**
 * Empty values are left out.
 * @param {string} path
 * @param {Query} query
 */
export function withQuery(path, query = {}) {
  const pairs = Object.entries(query).flatMap(([name, values]) =>
    [values ?? []]
      .flat()
      .filter((value) => value !== "")
      .map((value) => `${name}=${encodeURIComponent(value)}`),
  );
  return pairs.length > 0 ? `${path}?${pairs.join("&")}` : path;
}

/**
 * @param {string} view
 * @param {Query} [query]
 */
export function addressOf(view, query) {
  return withQuery(`#/${view}`, query);
}

export function currentRoute() {
  const [view, ...query] = location.hash.replace(/^#\/?/, "").split("?");
  return { view: view || "jobs", query: new URLSearchParams(query.join("?")) };
}

/**
 * @param {Content} label
 * @param {string} view
 * @param {Query} [query]
 * @param {Attributes} [attributes]
 */
export function linkTo(label, view, query, attributes) {
  return el("a", { href: addressOf(view, query), ...attributes }, label);
}

/**
 * @param {string} view
 * @param {Query} [query]
 */
export function goTo(view, query) {
  const before = location.hash;
  location.hash = addressOf(view, query);
  if (location.hash === before) {
    redraw();
  }
}

/** Draws the current view again, from fresh replies. */
export function redraw() {
  dispatchEvent(new HashChangeEvent("hashchange"));
}
