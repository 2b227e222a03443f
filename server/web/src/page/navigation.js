// The bar at the top of every view.
import { button } from "../base/blocks.js";
import { el } from "../base/dom.js";
import { dropdown } from "./inputs.js";
import { loadStored, store } from "./storage.js";
import { linkTo } from "./routes.js";
import { currentCaller } from "./session.js";

/** Each tab's label, then the views that it stands for; it leads to the first. */
const TABS = [
  ["Jobs", "jobs"],
  ["History", "history", "run"],
  ["Models", "models", "model"],
  ["Policies", "policies", "policy", "events"],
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

/**
 * @param {() => void} skipToContent
 * @param {() => void} signOut
 */
export function navigationBar(skipToContent, signOut) {
  const tabs = TABS.map(([label, ...views]) => ({ link: linkTo(label, views[0]), views }));
  const signOutButton = button("Sign out", signOut);
  const callerName = el("span", { class: "note caller" });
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
    el("div", { class: "tools" }, callerName, themePicker(), signOutButton),
  );
  /** @param {string} view */
  const update = (view) => {
    for (const { link, views } of tabs) {
      link.ariaCurrent = views.includes(view) ? "page" : null;
    }
    const { name, role } = currentCaller();
    signOutButton.hidden = loadStored("token") == null;
    callerName.textContent = name && !signOutButton.hidden ? `${name} (${role})` : "";
  };
  return { element, update };
}
