// Polling, and updating the rows of a table in place.
import { clearAlert, showAlert } from "./actions.js";
import { problemOf } from "./api.js";
import { redraw } from "./routes.js";

/** However busy the server is, a page asks no more often than this. */
const REST_MS = 300;
const REST_AFTER_FAILURE_MS = 2000;

/**
 * Repeats a step until the user leaves. It rests while the tab is hidden and outlasts a restart of
 * the server.
 * @param {AbortSignal} signal
 * @param {() => Promise<void>} step
 */
export async function keepRepeating(signal, step) {
  let failing = false;
  while (!signal.aborted) {
    await new Promise((resume) => setTimeout(resume, failing ? REST_AFTER_FAILURE_MS : REST_MS));
    if (document.hidden) {
      continue;
    }
    try {
      await step();
      if (failing) {
        clearAlert();
      }
      failing = false;
    } catch (error) {
      if (signal.aborted) {
        return;
      }
      if (problemOf(error).status === 401) {
        redraw();
      } else if (!failing) {
        showAlert(error);
      }
      failing = true;
    }
  }
}

/**
 * Returns a function that brings a parent's children in line with a list of jobs. An element stays
 * in place for as long as its job's status does, so that focus and clicks survive an update.
 * @param {Element} parent
 * @param {(job: Job) => Element} draw
 */
export function liveChildren(parent, draw) {
  /** @type {Map<string, Element>} */
  let drawn = new Map();
  return (/** @type {Job[]} */ jobs) => {
    const before = drawn;
    drawn = new Map();
    for (const job of jobs) {
      const key = `${job.id} ${job.status}`;
      drawn.set(key, before.get(key) ?? draw(job));
      before.delete(key);
    }
    before.forEach((gone) => gone.remove());
    const children = [...drawn.values()];
    children.forEach((child, index) => {
      if (parent.children[index] !== child) {
        parent.insertBefore(child, parent.children[index] ?? null);
      }
    });
    return children;
  };
}
