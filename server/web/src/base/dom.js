// Builds DOM elements. Strings become text nodes and are never parsed as HTML.

/**
 * @template {Element} T
 * @param {T} element
 * @param {Attributes} attributes `onclick` and the like take functions; false and null are left out
 * @param {Content} content
 */
function populate(element, attributes, content) {
  for (const [name, value] of Object.entries(attributes)) {
    if (typeof value === "function") {
      element.addEventListener(name.slice("on".length), value);
    } else if (value != null && value !== false) {
      element.setAttribute(name, value === true ? "" : String(value));
    }
  }
  append(element, content);
  return element;
}

/**
 * @param {Element} parent
 * @param {Content} content
 */
export function append(parent, content) {
  if (Array.isArray(content)) {
    content.forEach((child) => append(parent, child));
  } else if (content != null && content !== false) {
    parent.append(content instanceof Node ? content : String(content));
  }
}

/**
 * Replaces an element's children.
 * @param {Element} parent
 * @param {Content[]} content
 */
export function fill(parent, ...content) {
  parent.replaceChildren();
  append(parent, content);
}

/**
 * @template {keyof HTMLElementTagNameMap} Tag
 * @param {Tag} tag
 * @param {Attributes} attributes
 * @param {Content[]} content
 */
export function el(tag, attributes = {}, ...content) {
  return populate(document.createElement(tag), attributes, content);
}

/**
 * @template {keyof SVGElementTagNameMap} Tag
 * @param {Tag} tag
 * @param {Attributes} attributes
 * @param {Content[]} content
 */
export function svg(tag, attributes = {}, ...content) {
  return populate(document.createElementNS("http://www.w3.org/2000/svg", tag), attributes, content);
}
