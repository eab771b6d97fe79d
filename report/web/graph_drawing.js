// Draws the graph's legend, edges and nodes, and brings out the edges of one node.
import { chartLegend } from "./chart.js";
import { svg } from "./dom.js";
import { shortened } from "./format.js";
import { edgeCourse, layOutGraph, nodeHeight, portHeight, portNames, portOffset } from "./graph_layout.js";
import { drawn, graph, graphView, nodeLook, scoreWeight, shownScore } from "./graph_model.js";
import { ink, inputColor, muted, wash } from "./palette.js";
import { box, centered, drawing, strong, text, textWidth } from "./shapes.js";

/** @typedef {import("./graph_layout.js").NodePlace} NodePlace */

const edgeKinds = [
  { legend: "q: query", color: inputColor("q") },
  { legend: "k: key", color: inputColor("k") },
  { legend: "v: value", color: inputColor("v") },
  { legend: "other input", color: inputColor("") },
  { legend: "dashed: works against the task", color: ink, dash: "5 3" },
];

/**
 * @param {number} rank
 * @param {string} d
 */
function edgePath(rank, d) {
  const score = shownScore(rank);
  const weight = scoreWeight(score);
  const width = 0.6 + 8 * weight;
  const least = Math.min(0.3, 30 / drawn.edges.length); // or thousands of small edges add up to a wall
  return svg("path", {
    d,
    "data-edge": rank,
    stroke: inputColor(graph.edges[rank].input),
    "stroke-width": width,
    "stroke-opacity": Math.min(least + 0.9 * weight, 0.85),
    "stroke-dasharray": score < 0 ? `${(4 + width).toFixed(1)} 3` : undefined,
  });
}

/**
 * Words in the middle of a node, squeezed if they are too long for it.
 * @param {number} y
 * @param {string} words
 * @param {{size: number, room: number, fill: string}} look
 */
function nodeText(y, words, { size, room, fill }) {
  const squeezed = 1.1 * textWidth(words, size) > room ? { textLength: room, lengthAdjust: "spacingAndGlyphs" } : {};
  return text(0, y, words, { ...strong, fill, "font-size": size, ...squeezed });
}

/**
 * @param {NodePlace} place
 * @param {number} width
 * @param {Set<string>} inputs Those at which an edge ends.
 */
function nodeShape({ node, x, y }, width, inputs) {
  const { name, label, color } = nodeLook(node);
  const { head } = graph.nodes[node];
  const [left, top, room] = [-width / 2, -nodeHeight / 2, width - 6];
  const about = { id: `node-${node}`, "data-node": node, role: "option", "aria-label": `${name} ${label}`.trim() };
  const group = svg("g", { ...about, transform: `translate(${x.toFixed(1)} ${y.toFixed(1)})` });
  for (const input of portNames.filter((port) => inputs.has(port))) {
    const middle = portOffset(input, width);
    group.append(box(middle - 7, top - portHeight, 14, portHeight + 3, inputColor(input), { rx: 3 }));
    group.append(text(middle, top - portHeight / 2 - 1.5, input, { ...strong, fill: "white", "font-size": 10 }));
  }
  const outline = { rx: head ? 5 : nodeHeight / 2, stroke: head ? color : muted, "stroke-width": label ? 2 : 1 };
  const ring = { ...outline, stroke: ink, "stroke-width": 3, class: "transient ring" };
  group.append(
    box(left, top, width, nodeHeight, head ? "white" : wash, outline),
    box(left, top, width, nodeHeight, "none", ring),
    nodeText(label ? -5.5 : 0, shortened(name, 12), { size: label ? 12 : 13, room, fill: ink }),
  );
  if (label) group.append(nodeText(6, shortened(label, 18), { size: 10, room, fill: color }));
  return group;
}

/** @param {number} width */
export function drawGraph(width) {
  const legend = chartLegend(edgeKinds, 0, width);
  const layout = layOutGraph(width, legend.height + 8);
  const edges = drawn.edges.map((rank) => graph.edges[rank]);
  /** @param {NodePlace} place */
  const inputsOf = ({ node }) => new Set(edges.filter(({ to }) => to === node).map(({ input }) => input));
  const paths = drawn.edges.map((rank) => edgePath(rank, edgeCourse(rank, layout))).reverse(); // the largest on top
  const nodes = layout.rows.flat().map((place) => nodeShape(place, layout.nodeWidth, inputsOf(place)));
  const inert = { fill: "none", "pointer-events": "none" };
  const root = drawing(
    width,
    layout.height,
    legend.group,
    svg("g", { ...inert, class: "edges" }, ...paths),
    svg("g", { ...inert, class: "brought-out" }),
    svg("g", centered, ...nodes),
  );
  return { root, rows: layout.rows };
}

/**
 * Fades all but a node's edges and its neighbours. Copies of those edges go on top, so that the others, which
 * may be thousands, fade as one group.
 * @param {Element} root
 * @param {number | undefined} node Without one, nothing is faded.
 */
export function bringOut(root, node) {
  const [all, front] = [".edges", ".brought-out"].map((group) => /** @type {Element} */ (root.querySelector(group)));
  const neighbours = new Set([node]);
  front.replaceChildren();
  for (const path of Array.from(all.children)) {
    const { from, to } = graph.edges[Number(path.getAttribute("data-edge"))];
    if (from !== node && to !== node) continue;
    neighbours.add(from).add(to);
    const copy = front.appendChild(/** @type {Element} */ (path.cloneNode()));
    copy.setAttribute("stroke-opacity", "0.9");
  }
  all.setAttribute("opacity", node === undefined ? "1" : "0.12");
  root.querySelectorAll("[data-node]").forEach((shape) => {
    const each = Number(shape.getAttribute("data-node"));
    shape.setAttribute("opacity", node === undefined || neighbours.has(each) ? "1" : "0.3");
    shape.setAttribute("aria-selected", String(each === graphView.node));
  });
}
