// Calls to the public API. Paths are relative, so the page also works behind a proxy's prefix.
import { el } from "../base/dom.js";
import { loadStored } from "./storage.js";
import { withQuery } from "./routes.js";

const LONGEST_LIST = 2000;
const DOWNLOAD_GRACE_MS = 60_000;

export class ApiError extends Error {
  /** @param {Problem} problem */
  constructor(problem) {
    super(problem.title);
    this.problem = problem;
  }
}

/**
 * @param {unknown} error
 * @returns {Problem}
 */
export function problemOf(error) {
  return error instanceof ApiError
    ? error.problem
    : { title: "Something went wrong", detail: String(error) };
}

/** @param {string[]} segments */
export function apiPath(...segments) {
  return `v1/${segments.map(encodeURIComponent).join("/")}`;
}

/**
 * Throws an ApiError unless the reply is a success.
 * @param {string} path
 * @param {RequestInit} options
 */
export async function request(path, options = {}) {
  const token = loadStored("token");
  const headers = new Headers(options.headers);
  if (token) {
    headers.set("Authorization", `Bearer ${token}`);
  }
  const reply = await fetch(path, { ...options, headers }).catch(() => {
    const detail = "Check that it is running and that you are connected.";
    throw new ApiError({ title: "The server cannot be reached", detail });
  });
  if (!reply.ok) {
    // A proxy in between may answer with something other than problem details.
    const problem = await reply.json().catch(() => ({}));
    throw new ApiError({
      title: `The server answered ${reply.status}`,
      ...problem,
      status: reply.status,
    });
  }
  return reply;
}

/**
 * @param {string} path
 * @param {AbortSignal} signal
 * @param {Query} [query]
 * @returns {Promise<any>}
 */
export async function getJson(path, signal, query) {
  return (await request(withQuery(path, query), { signal })).json();
}

/**
 * Every item of a list.
 * @param {string} path
 * @param {AbortSignal} signal
 */
export async function getAll(path, signal) {
  /** @type {List<any>} */
  let list = { items: [], next_cursor: null };
  const items = [];
  do {
    list = await getJson(path, signal, { limit: LONGEST_LIST, cursor: list.next_cursor });
    items.push(...list.items);
  } while (list.next_cursor);
  return items;
}

/**
 * @param {"POST" | "PUT"} method
 * @param {string} path
 * @param {string} json
 * @returns {Promise<any>}
 */
export async function sendJson(method, path, json) {
  const headers = { "Content-Type": "application/json" };
  return (await request(path, { method, headers, body: json })).json();
}

/**
 * Saves a reply as a file. A plain link could not carry the token.
 * @param {string} path
 * @param {string} fileName
 */
export async function download(path, fileName) {
  const href = URL.createObjectURL(await (await request(path)).blob());
  el("a", { href, download: fileName }).click();
  setTimeout(() => URL.revokeObjectURL(href), DOWNLOAD_GRACE_MS);
}
