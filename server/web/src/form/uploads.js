// Uploads the files that the user picks while the job form is being filled in.
import { button } from "../base/blocks.js";
import { el, fill } from "../base/dom.js";
import { formatBytes } from "../base/format.js";
import { problemOf, uploadFile } from "../page/api.js";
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
  const pointer = pointerTo(path);
  draft.uploads.get(pointer)?.controller.abort();
  draft.uploads.set(pointer, upload);
  draft.set(path, "");
  upload.show();
  try {
    upload.ref = await uploadFile(upload.file, upload.controller.signal, (sent) => {
      upload.sent = sent;
      upload.show();
    });
  } catch (error) {
    upload.failure = problemOf(error);
  }
  if (!upload.controller.signal.aborted) {
    draft.fillIn(path, upload.ref ?? "");
    upload.show();
  }
}

/** @param {Upload} upload */
function uploadStatus({ file, sent, ref, failure }) {
  if (failure) {
    const cause = failure.detail ?? failure.title;
    return el("span", { class: "worse" }, `${file.name} was not uploaded: ${cause}`);
  }
  const size = formatBytes(file.size);
  return ref
    ? `Uploaded ${file.name}, ${size}`
    : [
        `Uploading ${file.name}: ${formatBytes(sent)} of ${size}`,
        el("progress", { value: sent, max: file.size, "aria-label": `Upload of ${file.name}` }),
      ];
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
    if (upload) {
      upload.show = show;
    }
    if (upload && draft.get(path) === (upload.ref ?? "")) {
      input.value = upload.ref ?? "";
      fill(status, uploadStatus(upload));
    } else {
      fill(status);
    }
  };
  chooser.addEventListener("change", () => {
    for (const file of chooser.files ?? []) {
      /** @type {Upload} */
      const upload = { file, sent: 0, controller: new AbortController(), show };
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

/**
 * Also waits for uploads that begin meanwhile.
 * @param {Draft} draft
 */
export async function uploadsDone(draft) {
  while (draft.isUploading()) {
    await Promise.all([...draft.uploads.values()].map(({ done }) => done));
  }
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
