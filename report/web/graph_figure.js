// The graph's figure, with the pointer and the keys that choose a node.
import { button, byId } from "./dom.js";
import { addFigure, onArrows } from "./figure.js";
import { clamp } from "./format.js";
import { graphvizText } from "./graph_dot.js";
import { bringOut, drawGraph } from "./graph_drawing.js";
import { chooseInGraph, graph, graphView, watchGraph } from "./graph_model.js";
import { download } from "./save.js";

/** @param {Event} event */
function nodeUnder(event) {
  const shape = /** @type {Element} */ (event.target).closest("[data-node]");
  return shape ? Number(shape.getAttribute("data-node")) : undefined;
}

/**
 * The next node along a row, or the nearest in the next row.
 * @param {import("./graph_layout.js").NodePlace[][]} rows
 * @param {number} across
 * @param {number} down
 */
function neighbourNode(rows, across, down) {
  const [here] = rows.flat().filter(({ node }) => node === graphView.node);
  const row = rows[clamp(here.row + down, 0, rows.length - 1)];
  const distances = row.map(({ x }) => Math.abs(x - here.x));
  return row[clamp(distances.indexOf(Math.min(...distances)) + across, 0, row.length - 1)].node;
}

function graphNote() {
  const scale = graph.steps.length > 0 ? ", on one scale for all steps" : "";
  return (
    "An edge runs down from a node's output to a later node's input. Its width grows with the square root of its " +
    `score${scale}. Heads are named layer.head. Choose a node by clicking, or with the arrow keys; Escape or a ` +
    "click beside the nodes shows every edge again."
  ).concat(...graph.notes.map((note) => ` ${note}`));
}

/** @param {HTMLElement} parent */
export function addGraphFigure(parent) {
  /** @type {import("./graph_layout.js").NodePlace[][]} */
  let rows = [];
  /** @type {number | undefined} */
  let hovered;
  const standingOut = () => hovered ?? (graphView.picked ? graphView.node : undefined);

  const saveDot = () => download(new Blob([graphvizText()], { type: "text/vnd.graphviz" }), "graph.dot");
  const savers = [button("DOT", saveDot, { "aria-label": "Save “The graph” as Graphviz DOT" })];
  const about = { id: "graph", title: "The graph", note: graphNote(), savers };
  const { stage, redraw } = addFigure(parent, about, (width) => {
    const picture = drawGraph(width);
    [rows, hovered] = [picture.rows, undefined];
    bringOut(picture.root, standingOut());
    return picture.root;
  });
  const markActive = () => stage.setAttribute("aria-activedescendant", `node-${graphView.node}`);
  /** @param {number | undefined} node */
  const hover = (node) => {
    hovered = node;
    bringOut(stage, standingOut());
  };

  stage.setAttribute("role", "listbox");
  stage.addEventListener("mousemove", (event) => nodeUnder(event) !== hovered && hover(nodeUnder(event)));
  stage.addEventListener("mouseleave", () => hover(undefined));
  stage.addEventListener("click", (event) => {
    const node = nodeUnder(event);
    chooseInGraph(node === undefined ? { picked: false } : { node, picked: true });
  });
  stage.addEventListener("keydown", ({ key }) => {
    if (key === "Escape" || key === "Enter") chooseInGraph({ picked: key === "Enter" });
  });
  onArrows(stage, (across, down) => {
    chooseInGraph({ node: neighbourNode(rows, across, down), picked: true });
    byId(`node-${graphView.node}`).scrollIntoView({ block: "nearest" });
  });

  watchGraph(["size", "step"], redraw);
  watchGraph(["node", "picked"], () => hover(undefined));
  watchGraph(["node"], markActive);
  markActive();
}
