// The chosen head's pattern, enlarged, with its tokens and the value under the pointer.
import { byId, html, svg } from "./dom.js";
import { addFigure, onArrows } from "./figure.js";
import { clamp, fixed, shortened } from "./format.js";
import { attentionAt } from "./heatmap.js";
import { headTitles, report, samples } from "./model.js";
import { ink } from "./palette.js";
import { box, pointerAt } from "./shapes.js";
import { tokenMatrix } from "./token_matrix.js";
import { choose, shownHead, shownStep, view, watch } from "./view.js";

/** Where the matrix was last drawn. */
const matrixPlace = { x: 0, y: 0, cell: 1 };

/** @param {number} width */
function drawMatrix(width) {
  const { tokens, frames } = samples[view.sample];
  const { label, color, pattern } = shownHead(view.head);
  const name = `Head ${shortened(headTitles[view.head], 24)}${label && ": "}${shortened(label, 24)}`;
  const step = frames.length > 1 ? shownStep() : undefined;
  const { root, place } = tokenMatrix(width, { pattern, tokens, name, color, step });
  Object.assign(matrixPlace, place);
  root.append(svg("g", { class: "transient marks", fill: "none", stroke: ink }, ...cellMarks()));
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
