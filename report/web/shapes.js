// The pieces that figures are drawn from. Their looks are attributes, so that an exported figure needs no CSS.
import { font, svg } from "./dom.js";
import { ink, muted } from "./palette.js";

export const centered = { "text-anchor": "middle" };
export const rightAligned = { "text-anchor": "end" };
export const strong = { "font-weight": 700, fill: ink };
export const haloed = { stroke: "white", "stroke-width": 4, "stroke-linejoin": "round", "paint-order": "stroke" };

const ruler = /** @type {CanvasRenderingContext2D} */ (document.createElement("canvas").getContext("2d"));

/** @param {string} words */
export function textWidth(words, size = 13) {
  ruler.font = `${size}px ${font}`;
  return ruler.measureText(words).width;
}

/**
 * @param {number} width
 * @param {number} height
 * @param {Child[]} children
 */
export function drawing(width, height, ...children) {
  const size = { width, height: Math.ceil(height), viewBox: `0 0 ${width} ${Math.ceil(height)}` };
  return svg("svg", { ...size, "font-family": font, "font-size": 13, fill: muted }, ...children);
}

/**
 * Text whose middle is at height y.
 * @param {number} x
 * @param {number} y
 * @param {string} words
 * @param {Attributes} attributes
 */
export function text(x, y, words, attributes = {}) {
  return svg("text", { x, y, dy: "0.35em", ...attributes }, words);
}

/**
 * Text that reads upwards.
 * @param {number} x
 * @param {number} y
 * @param {string} words
 * @param {Attributes} attributes
 */
export function upright(x, y, words, attributes = {}) {
  return text(x, y, words, { transform: `rotate(-90 ${x} ${y})`, ...attributes });
}

/**
 * @param {number} x1
 * @param {number} y1
 * @param {number} x2
 * @param {number} y2
 * @param {string} stroke
 * @param {Attributes} attributes
 */
export function line(x1, y1, x2, y2, stroke, attributes = {}) {
  return svg("line", { x1, y1, x2, y2, stroke, ...attributes });
}

/**
 * @param {number} x
 * @param {number} y
 * @param {number} width
 * @param {number} height
 * @param {string} fill
 * @param {Attributes} attributes
 */
export function box(x, y, width, height, fill, attributes = {}) {
  return svg("rect", { x, y, width: Math.max(width, 0), height, fill, ...attributes });
}

/**
 * Where the pointer is, in a drawing's own units.
 * @param {SVGSVGElement} root
 * @param {MouseEvent} event
 */
export function pointerAt(root, event) {
  const bounds = root.getBoundingClientRect();
  const zoom = root.viewBox.baseVal.width / bounds.width;
  return { x: (event.clientX - bounds.left) * zoom, y: (event.clientY - bounds.top) * zoom };
}
