// The welcome card, shown while the server has no runs.
import { card, codeBlock, note } from "../base/blocks.js";
import { el } from "../base/dom.js";
import { curlCommands } from "../form/curl.js";
import { actionButton } from "../page/actions.js";
import { apiPath, sendJson } from "../page/api.js";
import { goTo, linkTo } from "../page/routes.js";

const FIRST_JOB = JSON.stringify({
  model: "example",
  dataset: {
    table: { text: "label,score\n1,0.9\n1,0.8\n1,0.7\n1,0.4\n0,0.6\n0,0.3\n0,0.2\n0,0.1\n" },
  },
  metrics: ["classification.accuracy", "classification.roc_auc"],
  thresholds: [{ metric: "roc_auc", min: 0.9 }],
});

async function runFirstJob() {
  const { id } = await sendJson("POST", apiPath("jobs"), FIRST_JOB);
  goTo("run", { id });
}

export function welcomeCard() {
  return el(
    "div",
    { class: "welcome" },
    card(
      null,
      el("h2", {}, "No runs yet"),
      el(
        "p",
        {},
        "A job scores a model's predictions against the truth and holds the values to your " +
          "thresholds. Its run ends in pass, fail or n/a, and is kept here.",
      ),
      el(
        "div",
        { class: "actions" },
        actionButton("Run an example", runFirstJob, { class: "primary" }),
        linkTo("Use your own files", "new", {}, { class: "button" }),
        linkTo("Browse the metrics", "metrics", {}, { class: "button" }),
      ),
      note("The same example from a terminal:"),
      codeBlock(curlCommands(FIRST_JOB)),
    ),
  );
}
