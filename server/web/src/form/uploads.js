// Uploads the files that the user picks while the job form is being filled in.
import { button } from "../base/blocks.js";
import { el, fill } from "../base/dom.js";
import { formatBytes } from "../base/format.js";
import { apiPath, problemOf, request } from "../page/api.js";
import { pointerTo } from "./draft.js";

/** @typedef {import("./draft.js").Draft} Draft */

/**
 * The value is empty meanwhile, so that an earlier ref is never submitted in place of a file that
 * failed. The upload gets no name, which would change what other jobs' `dataset:NAME` refs mean.
 * @param {Draft} draft
 * @param {Path} path
 * @param {Upload} upload
 */
async function sendUpload(draft, path, upload) {
  draft.uploads.set(pointerTo(path), upload);
  draft.set(path, "");
  upload.show();
  try {
    const reply = await request(apiPath("datasets"), { method: "POST", body: upload.file });
    upload.ref = (await reply.json()).ref;
  } catch (error) {
    upload.failure = problemOf(error);
  }
  const isStillWanted = draft.uploads.get(pointerTo(path)) === upload && draft.get(path) === "";
  if (isStillWanted) {
    draft.set(path, upload.ref ?? "");
    upload.show();
  }
}

/** @param {Upload} upload */
function uploadStatus({ file, ref, failure }) {
  if (failure) {
    const cause = failure.detail ?? failure.title;
    return el("span", { class: "worse" }, `${file.name} was not uploaded: ${cause}`);
  }
  return `${ref ? "Uploaded" : "Uploading"} ${file.name}, ${formatBytes(file.size)}`;
}

/**
 * @param {Draft} draft
 * @param {Path} path
 * @param {HTMLElement & {value: string}} input shows the ref
 */
export function uploadControls(draft, path, input) {
  const chooser = el("input", { type: "file", hidden: true });
  const status = el("p", { class: "note", role: "status" });
  const show = () => {
    const upload = draft.uploads.get(pointerTo(path));
    if (upload && draft.get(path) === (upload.ref ?? "")) {
      upload.show = show;
      input.value = upload.ref ?? "";
      fill(status, uploadStatus(upload));
    } else {
      fill(status);
    }
  };
  chooser.addEventListener("change", () => {
    for (const file of chooser.files ?? []) {
      /** @type {Upload} */
      const upload = { file, show };
      upload.done = sendUpload(draft, path, upload);
    }
    chooser.value = "";
  });
  input.addEventListener("input", show);
  show();
  const choose = button("Upload…", () => chooser.click(), {
    "aria-label": `Upload ${path.at(-1)}`,
  });
  return [chooser, choose, status];
}

/** @param {Draft} draft */
export function uploadsDone(draft) {
  return Promise.all([...draft.uploads.values()].map(({ done }) => done));
}

/**
 * The names of the uploaded files that the job refers to.
 * @param {Draft} draft
 */
export function uploadedNames(draft) {
  return [...draft.uploads.values()]
    .filter(({ ref }) => ref && draft.text.includes(ref))
    .map(({ file }) => file.name);
}
