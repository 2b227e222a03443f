// The bar at the top of every view.
import { button } from "../base/blocks.js";
import { el } from "../base/dom.js";
import { dropdown } from "./inputs.js";
import { loadStored, store } from "./storage.js";
import { linkTo, redraw } from "./routes.js";

/** Each tab's label, then the views that it stands for; it leads to the first. */
const TABS = [
  ["Jobs", "jobs"],
  ["History", "history", "run"],
  ["Models", "models", "model"],
  ["Compare", "compare"],
  ["Metrics", "metrics", "metric"],
  ["New job", "new"],
];

function themePicker() {
  const picker = dropdown(
    [
      ["system", "System theme"],
      ["light", "Light"],
      ["dark", "Dark"],
    ],
    loadStored("theme") ?? "system",
    { "aria-label": "Theme" },
  );
  document.documentElement.dataset.theme = picker.value;
  picker.addEventListener("change", () => {
    document.documentElement.dataset.theme = picker.value;
    store("theme", picker.value, true);
  });
  return picker;
}

/** @param {() => void} skipToContent */
export function navigationBar(skipToContent) {
  const tabs = TABS.map(([label, ...views]) => ({ link: linkTo(label, views[0]), views }));
  const signOut = button("Sign out", () => {
    store("token", null);
    redraw();
  });
  const element = el(
    "nav",
    { "aria-label": "Main" },
    button("Skip to content", skipToContent, { class: "skip" }),
    linkTo("Assay", "jobs", {}, { class: "brand" }),
    el(
      "div",
      { class: "tabs" },
      tabs.map(({ link }) => link),
    ),
    el("div", { class: "tools" }, themePicker(), signOut),
  );
  /** @param {string} view */
  const update = (view) => {
    for (const { link, views } of tabs) {
      link.ariaCurrent = views.includes(view) ? "page" : null;
    }
    signOut.hidden = loadStored("token") == null;
  };
  return { element, update };
}
