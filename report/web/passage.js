// The input as running text, shaded by where the chosen query looks.
import { svg } from "./dom.js";
import { addFigure, onArrows } from "./figure.js";
import { clamp, tokenLabel } from "./format.js";
import { attentionAt } from "./heatmap.js";
import { samples } from "./model.js";
import { ink } from "./palette.js";
import { box, centered, drawing, text, textWidth } from "./shapes.js";
import { choose, shownHead, view, watch } from "./view.js";

const chipHeight = 22;
const leastArc = 0.1; // weaker attention is only shaded

/** @typedef {{label: string, x: number, y: number, width: number}} Chip */

/**
 * @param {string[]} tokens
 * @param {number} room
 * @returns {Chip[]}
 */
function wrapTokens(tokens, room) {
  let [x, y] = [1, 26];
  return tokens.map((token) => {
    const label = tokenLabel(token, 24);
    const width = Math.max(textWidth(label, 14) + 7, 14);
    if (x > 1 && x + width >= room) [x, y] = [1, y + chipHeight + 18];
    x += width + 1;
    return { label, x: x - width - 1, y, width };
  });
}

/**
 * @param {Chip} from
 * @param {Chip} to
 */
function arcBetween(from, to) {
  const [x1, x2] = [from.x + from.width / 2, to.x + to.width / 2];
  if (from.y === to.y) {
    const peak = from.y - clamp(Math.abs(x2 - x1) / 5, 14, 28);
    return `M${x1},${from.y}C${x1},${peak} ${x2},${peak} ${x2},${to.y}`;
  }
  const [y1, y2] = from.y > to.y ? [from.y, to.y + chipHeight] : [from.y + chipHeight, to.y];
  return `M${x1},${y1}C${x1},${(y1 + y2) / 2} ${x2},${(y1 + y2) / 2} ${x2},${y2}`;
}

/** @param {number} width */
function drawPassage(width) {
  const { color, pattern } = shownHead(view.head);
  const chips = wrapTokens(samples[view.sample].tokens, width);
  const arcs = svg("g", { fill: "none", stroke: color, "stroke-opacity": 0.8, "pointer-events": "none" });
  const root = drawing(width, chips[chips.length - 1].y + chipHeight + 2, arcs);
  chips.forEach((chip, position) => {
    const weight = pattern ? attentionAt(pattern, view.query, position) : 0;
    const shade = Math.sqrt(weight);
    const outline = position === view.query ? { stroke: ink, "stroke-width": 2 } : {};
    const letters = { ...centered, "font-size": 14, fill: shade > 0.8 ? "white" : ink };
    root.append(
      svg(
        "g",
        { "data-position": position },
        box(chip.x, chip.y, chip.width, chipHeight, color, { rx: 3, "fill-opacity": shade, ...outline }),
        text(chip.x + chip.width / 2, chip.y + chipHeight / 2, chip.label, letters),
      ),
    );
    if (weight >= leastArc && position !== view.query) {
      arcs.append(svg("path", { d: arcBetween(chips[view.query], chip), "stroke-width": 0.5 + 2.5 * weight }));
    }
  });
  return root;
}

/** @param {HTMLElement} parent */
export function showPassage(parent) {
  const note = "The outlined token is the query. Point at another, or use the arrow keys.";
  const about = { id: "passage", title: "Its attention over the text", note };
  const { stage, redraw } = addFigure(parent, about, drawPassage);
  stage.setAttribute("role", "application");
  stage.addEventListener("mousemove", (event) => {
    const chip = /** @type {Element} */ (event.target).closest("[data-position]");
    if (chip) choose({ query: Number(chip.getAttribute("data-position")), key: -1 });
  });
  onArrows(stage, (across, down) => {
    choose({ query: clamp(view.query + across + down, 0, samples[view.sample].tokens.length - 1), key: -1 });
  });
  watch(["sample", "frame", "head", "query"], redraw);
}
