// The page at /: draws the view that the address names.
import { button, problemBlock } from "./base/blocks.js";
import { el, fill } from "./base/dom.js";
import { own } from "./base/lists.js";
import { alertArea, clearAlert } from "./page/actions.js";
import { problemOf } from "./page/api.js";
import { closeDialogs } from "./page/dialog.js";
import { navigationBar } from "./page/navigation.js";
import { addressOf, currentRoute, linkTo, redraw } from "./page/routes.js";
import { prepareSignOut, refreshCaller } from "./page/session.js";
import { signInView } from "./page/sign-in.js";
import { pageHeading } from "./run/labels.js";
import { catalogueView, metricView } from "./views/catalogue.js";
import { compareView } from "./views/compare.js";
import { eventsView } from "./views/events.js";
import { historyView } from "./views/history.js";
import { jobsView } from "./views/jobs.js";
import { modelView, modelsView } from "./views/models.js";
import { newJobView } from "./views/new-job.js";
import { policiesView, policyView } from "./views/policies.js";
import { runView } from "./views/run.js";

/** @type {Named<View>} */
const VIEWS = {
  jobs: jobsView,
  history: historyView,
  run: runView,
  models: modelsView,
  model: modelView,
  policies: policiesView,
  policy: policyView,
  events: eventsView,
  compare: compareView,
  metrics: catalogueView,
  metric: metricView,
  new: newJobView,
};

/** @type {Named<[string, string]>} For views of one thing: its argument, and the list of them. */
const LISTS_OF_VIEWS = {
  run: ["id", "history"],
  model: ["name", "models"],
  policy: ["name", "policies"],
  metric: ["name", "metrics"],
};

const mainElement = el("main");
const topBar = navigationBar(
  () => mainElement.querySelector("h1")?.focus(),
  prepareSignOut(showSignIn),
);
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
    await refreshCaller(viewRequest.signal);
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

/** The old view stays until the new one is ready. */
async function showCurrentView() {
  const { view, query } = currentRoute();
  const [argument, list] = own(LISTS_OF_VIEWS, view) ?? [];
  if (argument && list && !query.get(argument)) {
    location.replace(addressOf(list));
    return;
  }
  currentLoad.abort();
  currentLoad = new AbortController();
  const { signal } = currentLoad;
  mainElement.ariaBusy = "true";
  const content = await contentOf(view, { query, signal });
  if (!signal.aborted) {
    showContent(view, content);
  }
}

function showSignIn() {
  currentLoad.abort();
  showContent("", signInView());
}

/**
 * A control that is in both the old content and the new keeps the focus.
 * @param {string} view
 * @param {Content} content
 */
function showContent(view, content) {
  closeDialogs();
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
