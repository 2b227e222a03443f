// The tables and samples behind the failed checks, which come straight after the verdict.
import { section } from "../base/blocks.js";
import { el } from "../base/dom.js";
import { drawInSteps, gallery } from "../base/table.js";
import { failingBreakdownCards } from "./breakdowns.js";
import { failingVariantCards } from "./robustness.js";
import { checkSampleCards } from "./samples.js";

const FAILING_TABLES_SHOWN = 8;
const FAILING_LISTS_SHOWN = 4;

/**
 * @param {Run} run
 * @param {Sample[]} samples
 */
export function failuresSection(run, samples) {
  const tables = [...failingVariantCards(run), ...failingBreakdownCards(run)];
  const lists = checkSampleCards(run, samples);
  if (tables.length + lists.length === 0) {
    return null;
  }
  const host = el("div", { class: "stack" });
  const more = drawInSteps(host, lists, (draw) => draw(), FAILING_LISTS_SHOWN, "lists");
  const element = section(
    "Why it did not pass",
    tables.length > 0 && gallery(tables, FAILING_TABLES_SHOWN),
    lists.length > 0 && [host, more],
  );
  element.id = "failures";
  return element;
}

/** The buttons that draw more of the section's own tables and lists. */
function moreFailuresButtons() {
  /** @type {NodeListOf<HTMLElement>} */
  const buttons = document.querySelectorAll("#failures > .more > button:not([hidden])");
  return [...buttons];
}

/**
 * Moves to a check's first list of samples, drawing lists until it is there.
 * @param {number} check
 */
export function showCheckSamples(check) {
  const find = () => document.querySelector(`[data-check="${check}"]`);
  while (!find() && moreFailuresButtons().length > 0) {
    moreFailuresButtons().at(-1)?.click();
  }
  find()?.scrollIntoView();
  find()?.querySelector("h3")?.focus({ preventScroll: true });
}

// Paper has no "Show more".
addEventListener("beforeprint", () => moreFailuresButtons().forEach((more) => more.click()));
