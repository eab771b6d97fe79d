// A head's pattern, with its tokens along both sides and a key to its shades.
import { svg } from "./dom.js";
import { clamp, plain, tokenLabel } from "./format.js";
import { heatMap } from "./heatmap.js";
import { ink, wash } from "./palette.js";
import { box, centered, drawing, rightAligned, strong, text, textWidth, upright } from "./shapes.js";

/**
 * @param {number} right
 * @param {number} y
 * @param {string} color
 */
function shadeKey(right, y, color) {
  const [count, length] = [20, 100];
  const left = right - length - 4;
  const key = svg("g", { "font-size": 11, ...centered }, box(left, y, length, 8, wash));
  for (let i = 0; i < count; i++) {
    key.append(box(left + (i * length) / count, y, length / count, 8, color, { "fill-opacity": i / (count - 1) }));
  }
  for (const value of [0, 0.1, 0.5, 1]) key.append(text(left + Math.sqrt(value) * length, y + 17, plain(value)));
  key.append(text(left - 8, y + 4, "attention", rightAligned));
  return key;
}

/**
 * @param {number} width
 * @param {{pattern: Pattern | null, tokens: string[], name: string, color: string, step?: number}} shown
 */
export function tokenMatrix(width, { pattern, tokens, name, color, step }) {
  const labels = tokens.map((token) => tokenLabel(token, 10));
  const margin = Math.max(...labels.map((one) => textWidth(one, 12))) + 26;
  const side = Math.min(width - margin - 2, 520);
  const [x, y, cell] = [margin, 50, side / tokens.length];

  const root = drawing(width, y + side + margin, heatMap(pattern, { x, y, side, color }));
  root.append(text(0, 10, name, { ...strong, fill: color, "font-size": 18, class: "name" }));
  if (step !== undefined) root.append(text(0, 31, `at step ${plain(step)}`));
  root.append(shadeKey(x + side, 24, color));

  const stride = Math.ceil(9 / cell);
  const ticks = svg("g", { ...rightAligned, fill: ink, "font-size": clamp(cell * stride, 9, 12), class: "tokens" });
  const fitsAcross = labels.every((one) => textWidth(one, 12) < cell - 2);
  for (let i = 0; i < tokens.length; i += stride) {
    const along = (i + 0.5) * cell;
    ticks.append(text(x - 5, y + along, labels[i]));
    if (fitsAcross) ticks.append(text(x + along, y + side + 11, labels[i], centered));
    else ticks.append(upright(x + along, y + side + 5, labels[i]));
  }
  const some = stride > 1 ? `, one token in ${stride} named` : "";
  root.append(
    ticks,
    upright(7, y + side / 2, "query (looks)", centered),
    text(x + side / 2, y + side + margin - 8, `key (is looked at${some})`, centered),
  );
  return { root, place: { x, y, cell } };
}
