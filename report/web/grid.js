// The layer × head grid of thumbnails.
import { byId, svg } from "./dom.js";
import { addFigure, onArrows } from "./figure.js";
import { clamp, shortened } from "./format.js";
import { heatMap } from "./heatmap.js";
import { headTitles, heads, report } from "./model.js";
import { ink, isTelling, rule } from "./palette.js";
import { box, centered, drawing, rightAligned, strong, text, textWidth, upright } from "./shapes.js";
import { chooseHead, shownHead, view, watch } from "./view.js";

const layers = [...new Set(heads.map(({ layer }) => layer))];
const headsByLayer = layers.map((layer) => [...heads.keys()].filter((head) => heads[head].layer === layer));
const widestLayer = Math.max(...headsByLayer.map((layer) => layer.length));
const bareHeads = Boolean(report.head_titles); // they have no layers, and their names stand where labels would

/**
 * @param {number} head
 * @param {{x: number, y: number, side: number}} place
 */
function thumbnail(head, { x, y, side }) {
  const { label, color, pattern } = shownHead(head);
  const size = clamp(Math.floor(side / 4.6), 10, 14);
  const name = `head ${headTitles[head]}${label && ", "}${label}`;
  const emphasis = !bareHeads && isTelling(label) ? { ...strong, fill: color } : {};
  const words = shortened(bareHeads ? headTitles[head] : label, side / 4.5);
  const boldWidth = 1.15 * textWidth(words, size);
  const squeezed = boldWidth > side + 2 ? { textLength: side + 2, lengthAdjust: "spacingAndGlyphs" } : {};
  return svg(
    "g",
    { id: `head-${head}`, "data-head": head, role: "option", "aria-label": name, "font-size": size },
    box(x - 2, y - 2, side + 4, side + 4, "white", { rx: 3, stroke: rule }),
    heatMap(pattern, { x, y, side, color }),
    box(x - 2, y - 2, side + 4, side + 4, "none", { rx: 3, stroke: ink, "stroke-width": 2, class: "transient ring" }),
    text(x + side - 2, y + size * 0.7, bareHeads ? "" : headTitles[head], { ...rightAligned, fill: ink }),
    text(x + side / 2, y + side + size * 0.8 + 1, words, { ...centered, ...emphasis, ...squeezed }),
  );
}

/** @param {number} width */
function drawGrid(width) {
  const left = bareHeads ? 3 : 22;
  const rowsPerLayer = Math.ceil(widestLayer / Math.max(1, Math.floor((width - left) / 50)));
  const columns = Math.ceil(widestLayer / rowsPerLayer);
  const pitch = Math.min(Math.floor((width - left) / columns), bareHeads ? 110 : 200);
  const side = pitch - (pitch < 80 ? 7 : 12);
  const rowPitch = side + (pitch < 80 ? 21 : 30);
  const root = drawing(width, 3 + layers.length * rowsPerLayer * rowPitch);
  headsByLayer.forEach((layer, index) => {
    const top = 3 + index * rowsPerLayer * rowPitch;
    const size = { "font-size": pitch < 80 ? 11 : 13, "aria-hidden": "true" };
    if (!bareHeads) root.append(upright(7, top + side / 2, `layer ${layers[index]}`, { ...centered, ...size }));
    layer.forEach((head, i) => {
      const [x, y] = [left + (i % columns) * pitch, top + Math.floor(i / columns) * rowPitch];
      root.append(thumbnail(head, { x, y, side }));
    });
  });
  markChosen(root);
  return root;
}

/** @param {Element} root */
function markChosen(root) {
  root.querySelectorAll("[data-head]").forEach((cell) => {
    cell.setAttribute("aria-selected", String(cell.id === `head-${view.head}`));
  });
}

/**
 * @param {HTMLElement} parent
 * @param {string} note
 */
export function addGrid(parent, note) {
  const { stage, redraw } = addFigure(parent, { id: "grid", title: "All heads", note }, drawGrid);
  const showChoice = () => {
    stage.setAttribute("aria-activedescendant", `head-${view.head}`);
    markChosen(stage);
  };
  stage.setAttribute("role", "listbox");
  // Not "click": while the slider plays, the thumbnail is replaced before the button comes up.
  stage.addEventListener("mousedown", (event) => {
    const cell = /** @type {Element} */ (event.target).closest("[data-head]");
    if (cell) chooseHead(Number(cell.getAttribute("data-head")));
  });
  onArrows(stage, (across, down) => {
    const from = layers.indexOf(heads[view.head].layer);
    const layer = headsByLayer[clamp(from + down, 0, layers.length - 1)];
    const column = headsByLayer[from].indexOf(view.head) + across;
    chooseHead(layer[clamp(column, 0, layer.length - 1)]);
    byId(`head-${view.head}`).scrollIntoView({ block: "nearest" });
  });
  watch(["sample", "frame"], redraw);
  watch(["head"], showChoice);
  showChoice();
}

export function showGrid() {
  byId("explorer").classList.toggle("deep", layers.length > 4);
  byId("explorer").classList.toggle("broad", widestLayer > 8);
  const legend = report.layer_legend && ` Layer ${report.layer_legend}.`;
  addGrid(byId("all-heads"), `Heads are named layer.head. Choose one by clicking, or with the arrow keys.${legend}`);
}
