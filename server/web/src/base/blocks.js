// Layout elements that the page and the report share: sections, cards, notes and buttons.
import { el } from "./dom.js";

/**
 * @param {string} title
 * @param {Content[]} content
 */
export function section(title, ...content) {
  return el("section", { "aria-label": title }, el("h2", {}, title), content);
}

/**
 * @param {Content} title
 * @param {Content[]} content
 */
export function card(title, ...content) {
  return el("div", { class: "card" }, title ? el("h3", {}, title) : null, content);
}

/**
 * Cards that stand side by side where there is room.
 * @param {Content[]} cards
 */
export function cardGrid(...cards) {
  return el("div", { class: "cards" }, cards);
}

/**
 * A line of secondary text, or nothing if there is no text.
 * @param {Content} content
 */
export function note(content) {
  return content ? el("p", { class: "note" }, content) : null;
}

/**
 * Names beside values. Rows with no value are left out.
 * @param {[string, Content][]} facts
 */
export function factList(facts) {
  const rows = facts
    .filter(([, value]) => value != null && value !== false)
    .map(([name, value]) => [el("dt", {}, name), el("dd", {}, value)]);
  return el("dl", { class: "facts" }, rows);
}

/**
 * @param {Content} label
 * @param {() => unknown} action
 * @param {Attributes} attributes
 */
export function button(label, action, attributes = {}) {
  return el("button", { type: "button", onclick: action, ...attributes }, label);
}

/**
 * The catalogue's sentences, which put `code` between backticks.
 * @param {string} text
 */
export function prose(text) {
  return text.split("`").map((part, index) => (index % 2 === 1 ? el("code", {}, part) : part));
}

/** @param {string} text */
export function codeBlock(text) {
  return el("pre", { tabindex: 0 }, text);
}

/**
 * @param {string} summary
 * @param {Content[]} content
 */
export function foldout(summary, ...content) {
  return el("details", {}, el("summary", {}, summary), content);
}

/**
 * RFC 9457 problem details.
 * @param {Problem} problem
 */
export function problemBlock({ title, detail, errors = [] }) {
  const items = errors.map((error) =>
    el("li", {}, error.pointer && [el("code", {}, error.pointer), " "], error.detail),
  );
  return el(
    "div",
    { class: "problem", role: "alert" },
    el("strong", {}, title),
    items.length > 0 ? el("ul", {}, items) : el("p", {}, detail),
  );
}
