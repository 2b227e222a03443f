// The welcome card, shown while the server has no runs. It offers the job of examples/helmet, whose
// files server/reports/page.c puts in the page.
import { card, codeBlock, note } from "../base/blocks.js";
import { el } from "../base/dom.js";
import { actionButton } from "../page/actions.js";
import { apiPath, sendJson, uploadFile } from "../page/api.js";
import { goTo, linkTo } from "../page/routes.js";
import { currentCaller, hasRole } from "../page/session.js";

/** @param {string} name */
function exampleFile(name) {
  return document.getElementById(`example/${name}`)?.textContent ?? "";
}

async function runExample() {
  let job = exampleFile("job.json");
  for (const [ref, name] of job.matchAll(/file:([^"]+)/g)) {
    job = job.replace(ref, await uploadFile(new Blob([exampleFile(name)])));
  }
  const { id } = await sendJson("POST", apiPath("jobs"), job);
  goTo("run", { id });
}

export function welcomeCard() {
  const server = new URL(".", location.href).href.replace(/\/$/, "");
  // A token that is confined to its team's models could not submit the example's.
  const offersExample = hasRole("submitter") && !currentCaller().models;
  return el(
    "div",
    { class: "welcome" },
    card(
      null,
      el("h2", {}, "No runs yet"),
      el(
        "p",
        {},
        "A job scores a model's predictions against the truth and checks the values against your " +
          "thresholds. Its run ends in pass, fail or n/a, and is kept here.",
      ),
      offersExample &&
        el(
          "p",
          {},
          "The example is a helmet detector that is accurate on clean images. Does it hold up " +
            "under blur and fog?",
        ),
      el(
        "div",
        { class: "actions" },
        offersExample && actionButton("Run the example", runExample, { class: "primary" }),
        hasRole("submitter") && linkTo("Use your own files", "new", {}, { class: "button" }),
        linkTo("Browse the metrics", "metrics", {}, { class: "button" }),
      ),
      offersExample && [
        note("The same from a terminal, in Assay's source folder:"),
        codeBlock(`assay run examples/helmet/job.json --server ${server}`),
      ],
    ),
  );
}
