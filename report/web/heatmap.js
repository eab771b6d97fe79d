// Draws a pattern as vectors, with a path for each shade. The shade is the square root of the attention.
import { svg } from "./dom.js";
import { report } from "./model.js";
import { wash } from "./palette.js";
import { box } from "./shapes.js";

const shadeCount = 24;

/**
 * @param {Pattern} pattern
 * @param {number} query
 * @param {number} key
 */
export function attentionAt({ size, levels }, query, key) {
  return (levels[query * size + key] / 255) ** 2;
}

/**
 * Keeps the largest value of each block, so that a thin stripe still shows in a small picture.
 * @param {Pattern} pattern
 * @param {number} limit
 * @returns {Pattern}
 */
function pooled(pattern, limit) {
  const block = Math.ceil(pattern.size / limit);
  if (block <= 1) return pattern;
  const size = Math.ceil(pattern.size / block);
  const levels = new Uint8Array(size * size);
  for (let query = 0; query < pattern.size; query++) {
    for (let key = 0; key < pattern.size; key++) {
      const cell = Math.floor(query / block) * size + Math.floor(key / block);
      levels[cell] = Math.max(levels[cell], pattern.levels[query * pattern.size + key]);
    }
  }
  return { size, levels };
}

/**
 * The outline of each shade's cells, with neighbours in a row joined.
 * @param {Pattern} pattern
 */
function shadeOutlines({ size, levels }) {
  const outlines = Array.from({ length: shadeCount + 1 }, () => "");
  for (let query = 0; query < size; query++) {
    /** @param {number} key */
    const shadeAt = (key) => Math.round((levels[query * size + key] / 255) * shadeCount);
    for (let first = 0, end = 0; first < size; first = end) {
      const shade = shadeAt(first);
      while (end < size && shadeAt(end) === shade) end++;
      if (shade > 0) outlines[shade] += `M${first} ${query}h${end - first}v1H${first}z`;
    }
  }
  return outlines;
}

/**
 * @param {Pattern | null} whole
 * @param {{x: number, y: number, side: number, color: string}} place
 */
export function heatMap(whole, { x, y, side, color }) {
  if (!whole) return box(x, y, side, side, wash);
  const pattern = pooled(whole, side / 1.5);
  const { size } = pattern;
  const visible = report.causal ? `M0 0${"h1v1".repeat(size)}H0z` : `M0 0H${size}V${size}H0z`;
  const transform = `translate(${x} ${y}) scale(${side / size})`;
  const cells = svg("g", { transform, fill: color, "shape-rendering": "crispEdges", class: "pattern" });
  cells.append(svg("path", { d: visible, fill: wash }));
  shadeOutlines(pattern).forEach((d, shade) => {
    if (d) cells.append(svg("path", { d, "fill-opacity": shade / shadeCount }));
  });
  return cells;
}
