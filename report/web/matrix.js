// The chosen head's pattern, enlarged, with its tokens and the value under the pointer.
import { byId, html, svg } from "./dom.js";
import { addFigure, onArrows } from "./figure.js";
import { clamp, fixed, plain, shortened, tokenLabel } from "./format.js";
import { attentionAt, heatMap } from "./heatmap.js";
import { headNames, report, samples } from "./model.js";
import { ink, wash } from "./palette.js";
import { box, centered, drawing, pointerAt, rightAligned, strong, text, textWidth, upright } from "./shapes.js";
import { choose, shownHead, shownStep, view, watch } from "./view.js";

/** Where the matrix was last drawn. */
const matrixPlace = { x: 0, y: 0, cell: 1 };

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

/** @param {number} width */
function drawMatrix(width) {
  const { tokens, frames } = samples[view.sample];
  const { label, color, pattern } = shownHead(view.head);
  const labels = tokens.map((token) => tokenLabel(token, 10));
  const margin = Math.max(...labels.map((one) => textWidth(one, 12))) + 26;
  const side = Math.min(width - margin - 2, 520);
  const [x, y, cell] = [margin, 50, side / tokens.length];
  Object.assign(matrixPlace, { x, y, cell });

  const name = `Head ${headNames[view.head]}: ${shortened(label, 24)}`;
  const root = drawing(width, y + side + margin, heatMap(pattern, { x, y, side, color }));
  root.append(text(0, 10, name, { ...strong, fill: color, "font-size": 18, class: "name" }));
  if (frames.length > 1) root.append(text(0, 31, `at step ${plain(shownStep())}`));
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
    svg("g", { class: "transient marks", fill: "none", stroke: ink }, ...cellMarks()),
  );
  return root;
}

function cellMarks() {
  const { x, y, cell } = matrixPlace;
  const top = y + view.query * cell;
  const marks = [box(x, top, (lastKey(view.query) + 1) * cell, cell, "none", { "stroke-opacity": 0.35 })];
  if (view.key >= 0) marks.push(box(x + view.key * cell, top, cell, cell, "none", { "stroke-width": 2 }));
  return marks;
}

/** @param {number} query */
function lastKey(query) {
  return report.causal ? query : samples[view.sample].tokens.length - 1;
}

/**
 * The chosen key, or else the query's strongest.
 * @param {Pattern} pattern
 */
function shownKey({ size, levels }) {
  const row = levels.subarray(view.query * size, (view.query + 1) * size);
  return view.key >= 0 ? view.key : row.indexOf(Math.max(...row));
}

function cellSentence() {
  const { pattern } = shownHead(view.head);
  if (!pattern) return "This head's layer does not show its pattern.";
  const { tokens } = samples[view.sample];
  const key = shownKey(pattern);
  const value = fixed(attentionAt(pattern, view.query, key));
  return `Query ${view.query} “${tokens[view.query]}” gives ${value} to key ${key} “${tokens[key]}”.`;
}

/**
 * @param {number} row
 * @param {number} column
 */
function chooseCell(row, column) {
  const query = clamp(row, 0, samples[view.sample].tokens.length - 1);
  choose({ query, key: clamp(column, 0, lastKey(query)) });
}

export function showMatrix() {
  const { stage, redraw } = addFigure(byId("chosen"), { id: "matrix", title: "The chosen head" }, drawMatrix);
  const readout = html("p", { id: "cell", class: "note", "aria-live": "polite" }, cellSentence());
  stage.after(readout);
  stage.setAttribute("role", "application");
  stage.setAttribute("aria-label", "The chosen head's pattern. The arrow keys move over its cells.");

  /** @param {MouseEvent} event */
  const point = (event) => {
    const { x, y } = pointerAt(/** @type {SVGSVGElement} */ (stage.firstElementChild), event);
    const query = Math.floor((y - matrixPlace.y) / matrixPlace.cell);
    const key = Math.floor((x - matrixPlace.x) / matrixPlace.cell);
    const inside = query >= 0 && query < samples[view.sample].tokens.length && key >= 0 && key <= lastKey(query);
    if (inside) chooseCell(query, key);
  };
  stage.addEventListener("mousemove", point);
  stage.addEventListener("mouseleave", () => choose({ key: -1 }));
  onArrows(stage, (across, down) => {
    const { pattern } = shownHead(view.head);
    if (pattern) chooseCell(view.query + down, shownKey(pattern) + across);
  });

  watch(["sample", "frame", "head"], redraw);
  watch(["sample", "frame", "head", "query", "key"], () => {
    readout.textContent = cellSentence();
    stage.querySelectorAll(".marks").forEach((marks) => marks.replaceChildren(...cellMarks()));
  });
}
