// Draws the report from the JSON that server/reports/html.c put in the file.
import { el } from "./base/dom.js";
import { runHeading } from "./run/labels.js";
import { runSections } from "./run/sections.js";

/** @param {string} id */
function embeddedJson(id) {
  return JSON.parse(document.getElementById(id)?.textContent ?? "null");
}

/** @type {Run} */
const reportedRun = embeddedJson("run-data");

// The plain version goes only once the whole of this one has been built.
document
  .getElementById("report")
  ?.replaceWith(
    el(
      "main",
      {},
      el("p", { class: "masthead" }, el("strong", {}, "Assay"), " Evaluation report"),
      runHeading(reportedRun),
      runSections(reportedRun, embeddedJson("sample-data") ?? []),
    ),
  );
