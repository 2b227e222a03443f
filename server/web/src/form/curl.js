// The shell commands that do what the form does.
import { apiPath } from "../page/api.js";
import { loadStored } from "../page/storage.js";

/**
 * A POSIX shell expands nothing between single quotes, and only a single quote ends them.
 * @param {string} text
 */
function shellQuoted(text) {
  return `'${text.replaceAll("'", "'\\''")}'`;
}

/**
 * The token is left to a variable, so that the commands are safe to share.
 * @param {string} path
 */
function curlTo(path) {
  const token = loadStored("token") ? ' -H "Authorization: Bearer $ASSAY_TOKEN"' : "";
  return `curl -sS${token} ${shellQuoted(new URL(path, location.href).href)}`;
}

/**
 * An upload's ref is its digest, so the job's text holds whoever uploads the files.
 * @param {string} jobText
 * @param {string[]} fileNames
 */
export function curlCommands(jobText, fileNames = []) {
  // A quoted here-document is not expanded either, and unlike an argument may be of any length.
  let end = "JOB";
  while (jobText.includes(end)) {
    end += "_";
  }
  return [
    ...fileNames.map(
      (name) => `${curlTo(apiPath("datasets"))} --data-binary ${shellQuoted(`@./${name}`)}`,
    ),
    `${curlTo(`${apiPath("jobs")}?wait=60`)} --data-binary @- <<'${end}'`,
    jobText,
    end,
  ].join("\n");
}
