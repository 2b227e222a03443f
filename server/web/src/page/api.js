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

function unreachableError() {
  const detail = "Check that it is running and that you are connected.";
  return new ApiError({ title: "The server cannot be reached", detail });
}

/**
 * A proxy in between may answer with something other than problem details.
 * @param {number} status
 * @param {object | null} problem
 */
function refusalError(status, problem) {
  return new ApiError({ title: `The server answered ${status}`, ...problem, status });
}

/** @returns {Named<string>} */
function authorization() {
  const token = loadStored("token");
  return token ? { Authorization: `Bearer ${token}` } : {};
}

/**
 * Throws an ApiError unless the reply is a success.
 * @param {string} path
 * @param {RequestInit & {headers?: Named<string>}} options
 */
export async function request(path, options = {}) {
  const headers = { ...options.headers, ...authorization() };
  const reply = await fetch(path, { ...options, headers }).catch(() => {
    throw unreachableError();
  });
  if (!reply.ok) {
    throw refusalError(reply.status, await reply.json().catch(() => null));
  }
  return reply;
}

/**
 * Uses XMLHttpRequest because fetch() cannot report an upload's progress.
 * @param {Blob} file
 * @param {AbortSignal} [signal]
 * @param {(bytesSent: number) => void} [onProgress]
 * @returns {Promise<string>} the upload's ref
 */
export function uploadFile(file, signal, onProgress) {
  return new Promise((resolve, reject) => {
    const call = new XMLHttpRequest();
    call.open("POST", apiPath("datasets"));
    call.responseType = "json";
    Object.entries(authorization()).forEach(([name, value]) => call.setRequestHeader(name, value));
    call.upload.addEventListener("progress", ({ loaded }) => onProgress?.(loaded));
    call.addEventListener("loadend", () => {
      if (call.response?.ref) {
        resolve(call.response.ref);
      } else {
        reject(call.status ? refusalError(call.status, call.response) : unreachableError());
      }
    });
    signal?.addEventListener("abort", () => call.abort());
    call.send(file);
  });
}

/**
 * @param {string} path
 * @param {AbortSignal | null} signal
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
 * @param {Query} [query]
 */
export async function getAll(path, signal, query) {
  /** @type {List<any>} */
  let list = { items: [], next_cursor: null };
  const items = [];
  do {
    list = await getJson(path, signal, { ...query, limit: LONGEST_LIST, cursor: list.next_cursor });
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
