// Makes elements. Strings only ever become text nodes, so a token cannot turn into markup.

export const font = "Helvetica Neue, Helvetica, Arial, Liberation Sans, sans-serif";

/**
 * @template {Element} T
 * @param {T} element
 * @param {Attributes} attributes
 * @param {Child[]} children
 */
function filled(element, attributes, children) {
  for (const [name, value] of Object.entries(attributes)) {
    if (value === undefined) continue;
    element.setAttribute(name, typeof value === "number" ? String(Number(value.toFixed(3))) : value);
  }
  element.append(...children);
  return element;
}

/**
 * @template {keyof HTMLElementTagNameMap} K
 * @param {K} tag
 * @param {Attributes} attributes
 * @param {Child[]} children
 */
export function html(tag, attributes = {}, ...children) {
  return filled(document.createElement(tag), attributes, children);
}

/**
 * @template {keyof SVGElementTagNameMap} K
 * @param {K} tag
 * @param {Attributes} attributes
 * @param {Child[]} children
 */
export function svg(tag, attributes = {}, ...children) {
  return filled(document.createElementNS("http://www.w3.org/2000/svg", tag), attributes, children);
}

/** @param {string} id */
export function byId(id) {
  return /** @type {HTMLElement} */ (document.getElementById(id));
}

/**
 * Shows an element that starts hidden.
 * @param {string} id
 */
export function reveal(id) {
  const element = byId(id);
  element.hidden = false;
  return element;
}

export function pageData() {
  return JSON.parse(byId("data").textContent || "");
}

/**
 * A labelled drop-down list.
 * @param {string} id
 * @param {string} label
 * @param {string[]} choices
 * @param {(index: number) => void} onChoice
 */
export function chooser(id, label, choices, onChoice) {
  const list = html("select", { id }, ...choices.map((choice) => html("option", {}, choice)));
  list.addEventListener("change", () => onChoice(list.selectedIndex));
  return html("label", {}, label, list);
}

/**
 * @param {string} label
 * @param {() => void} onClick
 * @param {Attributes} attributes
 */
export function button(label, onClick, attributes = {}) {
  const element = html("button", { type: "button", ...attributes }, label);
  element.addEventListener("click", onClick);
  return element;
}

/**
 * A table that scrolls within the page when it is too wide or too long.
 * @param {string} name
 * @param {string[]} headings
 * @param {Child[][]} rows
 */
export function table(name, headings, rows) {
  const head = html("tr", {}, ...headings.map((heading) => html("th", { scope: "col" }, heading)));
  const body = rows.map((row) => html("tr", {}, ...row.map((cell) => html("td", {}, cell))));
  const whole = html("table", {}, html("thead", {}, head), html("tbody", {}, ...body));
  return html("div", { class: "table", role: "region", "aria-label": name, tabindex: 0 }, whole);
}
