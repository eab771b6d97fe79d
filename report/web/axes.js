// Scales and their ticks.
import { svg } from "./dom.js";
import { plain } from "./format.js";
import { faint } from "./palette.js";
import { centered, line, text, textWidth } from "./shapes.js";

/**
 * A round distance between ticks: 1, 2 or 5 times a power of ten.
 * @param {number} span
 * @param {number} count
 */
function tickDistance(span, count) {
  const power = 10 ** Math.floor(Math.log10(span / count));
  return power * ([1, 2, 5].find((factor) => factor * power * count >= span) || 10);
}

/**
 * Widens a range to round numbers.
 * @param {number} low
 * @param {number} high
 * @returns {[number, number]}
 */
export function roundRange(low, high) {
  if (!(high > low)) return [low || 0, (low || 0) + Math.max(1, Math.abs(low || 0) / 10)];
  const distance = tickDistance(high - low, 10);
  return [Math.floor(low / distance) * distance, Math.ceil(high / distance) * distance];
}

/**
 * @param {[number, number]} values
 * @param {[number, number]} pixels
 * @param {{log?: boolean, whole?: boolean}} kind A log scale is of 1 + value, so that it can start at step 0.
 * @returns {Scale}
 */
export function makeScale([low, high], [from, to], { log = false, whole = false } = {}) {
  const warp = log ? Math.log1p : Number;
  const span = warp(high) - warp(low) || 1;
  return {
    at: (value) => from + ((warp(value) - warp(low)) / span) * (to - from),
    ticks(count) {
      const ticks = [];
      if (log) {
        for (let value = 1; value <= high; value *= 10) ticks.push(value);
        return ticks.filter((value) => value >= low);
      }
      const distance = Math.max(tickDistance(high - low || 1, count), whole ? 1 : 0);
      for (let i = Math.ceil(low / distance - 1e-9); i <= high / distance + 1e-9; i++) ticks.push(i * distance + 0);
      return ticks;
    },
  };
}

/**
 * @param {Scale} scale
 * @param {{left: number, right: number, bottom: number}} area
 * @param {string} name
 */
export function bottomAxis(scale, { left, right, bottom }, name) {
  const axis = svg("g", centered, line(left, bottom, right, bottom, faint));
  let free = -Infinity;
  for (const value of scale.ticks(Math.max(3, (right - left) / 70))) {
    const x = scale.at(value);
    const half = textWidth(plain(value)) / 2;
    axis.append(line(x, bottom, x, bottom + 4, faint));
    if (x - half < free) continue;
    axis.append(text(x, bottom + 14, plain(value)));
    free = x + half + 6;
  }
  axis.append(text((left + right) / 2, bottom + 33, name));
  return axis;
}
