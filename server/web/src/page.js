// The page at /: draws the view that the address names.
import { button, problemBlock } from "./base/blocks.js";
import { el, fill } from "./base/dom.js";
import { own } from "./base/lists.js";
import { alertArea, clearAlert } from "./page/actions.js";
import { problemOf } from "./page/api.js";
import { navigationBar } from "./page/navigation.js";
import { currentRoute, linkTo, redraw } from "./page/routes.js";
import { signInView } from "./page/sign-in.js";
import { pageHeading } from "./run/labels.js";
import { catalogueView, metricView } from "./views/catalogue.js";
import { compareView } from "./views/compare.js";
import { historyView } from "./views/history.js";
import { jobsView } from "./views/jobs.js";
import { modelView, modelsView } from "./views/models.js";
import { newJobView } from "./views/new-job.js";
import { runView } from "./views/run.js";

/** @type {Named<View>} */
const VIEWS = {
  jobs: jobsView,
  history: historyView,
  run: runView,
  models: modelsView,
  model: modelView,
  compare: compareView,
  metrics: catalogueView,
  metric: metricView,
  new: newJobView,
};

const mainElement = el("main");
const topBar = navigationBar(() => mainElement.querySelector("h1")?.focus());
let currentLoad = new AbortController();
let shownAddress = "";

/**
 * @param {string} name
 * @param {ViewRequest} viewRequest
 */
async function contentOf(name, viewRequest) {
  const view = own(VIEWS, name);
  if (!view) {
    return pageHeading("There is no such page", linkTo("Go to the jobs", "jobs"));
  }
  try {
    return await view(viewRequest);
  } catch (error) {
    const problem = problemOf(error);
    return problem.status === 401
      ? signInView()
      : [
          pageHeading("This cannot be shown", null, button("Try again", redraw)),
          problemBlock(problem),
        ];
  }
}

/** The old view stays until the new one is ready. A control that is in both keeps the focus. */
async function showCurrentView() {
  currentLoad.abort();
  currentLoad = new AbortController();
  const { signal } = currentLoad;
  const { view, query } = currentRoute();
  mainElement.ariaBusy = "true";
  const content = await contentOf(view, { query, signal });
  if (signal.aborted) {
    return;
  }
  const focused = document.activeElement?.id ?? "";
  fill(mainElement, content);
  clearAlert();
  topBar.update(view);
  mainElement.ariaBusy = "false";
  const heading = mainElement.querySelector("h1");
  document.title = `${heading?.textContent} · Assay`;
  if (shownAddress !== location.hash) {
    scrollTo(0, 0);
  }
  shownAddress = location.hash;
  /** @type {HTMLElement | null} */
  const preferred = mainElement.querySelector("[autofocus]");
  (preferred ?? document.getElementById(focused) ?? heading)?.focus({ preventScroll: true });
}

document.body.append(topBar.element, mainElement, alertArea);
addEventListener("hashchange", showCurrentView);
showCurrentView();
