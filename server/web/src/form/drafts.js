// Keeps each unfinished job while the user looks at other views or reloads the tab.
import { loadStored, store } from "../page/storage.js";
import { Draft } from "./draft.js";

/** @type {Map<string, Draft>} by origin: the query that the form was opened with */
const openDrafts = new Map();

/** @returns {Named<{text: string, setAside: Named<unknown>}>} */
function storedDrafts() {
  return JSON.parse(loadStored("drafts") ?? "{}");
}

/** @param {string} origin */
export function findDraft(origin) {
  const stored = !openDrafts.has(origin) && storedDrafts()[origin];
  if (stored) {
    openDrafts.set(origin, new Draft(stored.text, stored.setAside));
  }
  return openDrafts.get(origin);
}

/**
 * @param {string} origin
 * @param {Draft} draft
 */
export function saveDraft(origin, draft) {
  const { text, setAside } = draft;
  openDrafts.set(origin, draft);
  draft.isStored = store(
    "drafts",
    JSON.stringify({ ...storedDrafts(), [origin]: { text, setAside } }),
  );
}

/** @param {string} origin */
export function discardDraft(origin) {
  openDrafts.get(origin)?.discard();
  openDrafts.delete(origin);
  store("drafts", JSON.stringify({ ...storedDrafts(), [origin]: undefined }));
}

export function discardAllDrafts() {
  openDrafts.forEach((draft) => draft.discard());
  openDrafts.clear();
  store("drafts", null);
}

// A reload would end an upload, and lose a draft that is too large for the browser's storage.
addEventListener("beforeunload", (event) => {
  if ([...openDrafts.values()].some((draft) => draft.isUploading() || !draft.isStored)) {
    event.preventDefault();
  }
});
