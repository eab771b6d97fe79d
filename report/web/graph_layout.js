// Where the graph's nodes go, in rows from the input at the top, and the curves of its edges.
import { clamp } from "./format.js";
import { drawn, graph } from "./graph_model.js";

/** @typedef {{node: number, row: number, x: number, y: number}} NodePlace The middle of the node. */

/**
 * @typedef {object} GraphLayout
 * @property {NodePlace[][]} rows
 * @property {Map<number, NodePlace>} places
 * @property {number} width
 * @property {number} height
 * @property {number} nodeWidth
 */

export const nodeHeight = 28;
export const portHeight = 11;
export const portNames = ["q", "k", "v"];
const minNodePitch = 58;
const maxRoutedEdges = 300; // the smaller ones are too faint to be worth steering around the nodes

/**
 * A row for each depth that has nodes, or several if they don't fit in one.
 * @param {number} room
 */
function nodeRows(room) {
  const depths = [...new Set(drawn.nodes.map((node) => graph.nodes[node].depth))];
  return depths.flatMap((depth) => {
    const layer = drawn.nodes.filter((node) => graph.nodes[node].depth === depth);
    const count = Math.ceil(layer.length / room);
    return Array.from({ length: count }, (_, row) => layer.filter((_node, i) => i % count === row));
  });
}

/** @param {number} node */
function layerOf(node) {
  return [...graph.nodes.keys()].filter((other) => graph.nodes[other].depth === graph.nodes[node].depth);
}

/**
 * How far across a node would be if its whole layer were shown, so that it stays about where it is as the
 * circuit grows. Layers of one node zigzag, or the edges along a chain of them would hide each other, and they
 * leave the middle free for the many edges from the input and to the logits.
 */
const homeShares = graph.nodes.map((_, node) => layerOf(node)).map((layer, node, layers) => {
  if (node === 0 || node === layers.length - 1) return 0.5;
  if (layer.length > 1) return (layer.indexOf(node) + 0.5) / layer.length;
  const lone = layers.slice(1, node).filter(({ length }) => length === 1).length;
  return [0.34, 0.66, 0.22, 0.78][lone % 4];
});

/**
 * Moves a row's nodes apart: the mean of pushing them to the right and pushing them to the left.
 * @param {number[]} homes
 * @param {number} pitch
 * @param {number} width
 */
function movedApart(homes, pitch, width) {
  return homes.map((_, i) => {
    const wanted = homes.map((home, j) => home + (i - j) * pitch);
    const x = (Math.max(...wanted.slice(0, i + 1)) + Math.min(...wanted.slice(i))) / 2;
    return clamp(x, (i + 0.5) * pitch, width - (homes.length - i - 0.5) * pitch);
  });
}

/**
 * @param {number} width
 * @param {number} top
 * @returns {GraphLayout}
 */
export function layOutGraph(width, top) {
  const members = nodeRows(Math.max(1, Math.floor(width / minNodePitch)));
  const pitch = Math.min(width / Math.max(...members.map((row) => row.length)), clamp(width / 6, 70, 88));
  const rowPitch = clamp(560 / (members.length - 1), 62, 170);
  const rows = members.map((nodes, row) => {
    const xs = movedApart(nodes.map((node) => homeShares[node] * width), pitch, width);
    return nodes.map((node, i) => ({ node, row, x: xs[i], y: top + nodeHeight / 2 + row * rowPitch }));
  });
  const places = new Map(rows.flat().map((place) => [place.node, place]));
  return { rows, places, width, height: top + (rows.length - 1) * rowPitch + nodeHeight + 6, nodeWidth: pitch - 8 };
}

/**
 * From the middle of a node to that of one of its inputs.
 * @param {string} input
 * @param {number} nodeWidth
 */
export function portOffset(input, nodeWidth) {
  return portNames.includes(input) ? ((portNames.indexOf(input) - 1) * nodeWidth) / 3 : 0;
}

/**
 * @param {number[]} controls Of a cubic Bézier curve, along one axis.
 * @param {number} t
 */
function alongCurve([a, b, c, d], t) {
  return (1 - t) ** 3 * a + 3 * (1 - t) * t * ((1 - t) * b + t * c) + t ** 3 * d;
}

/**
 * How far a curve goes behind the nodes of these rows. Through a node's middle is worst: it seems to end there.
 * @param {{xs: number[], ys: number[]}} curve
 * @param {NodePlace[][]} rows
 * @param {GraphLayout} layout
 */
function hiddenAmount({ xs, ys }, rows, { width, nodeWidth }) {
  const count = 8 * (rows.length + 1);
  let hidden = 0;
  for (let i = 1; i < count; i++) {
    const [x, y] = [alongCurve(xs, i / count), alongCurve(ys, i / count)];
    const row = rows.find(([first]) => Math.abs(first.y - y) < nodeHeight / 2 + portHeight) || [];
    if (x < 0 || x > width) return Infinity;
    for (const place of row) hidden += Math.max(0, nodeWidth / 2 + 6 - Math.abs(place.x - x));
  }
  return hidden;
}

/**
 * An edge's path, bent sideways as little as keeps it clearest of the nodes on its way.
 * @param {number} rank
 * @param {GraphLayout} layout
 */
export function edgeCourse(rank, layout) {
  const { from, to, input } = graph.edges[rank];
  const [start, end] = [from, to].map((node) => /** @type {NodePlace} */ (layout.places.get(node)));
  const [x1, y1] = [start.x, start.y + nodeHeight / 2];
  const [x2, y2] = [end.x + portOffset(input, layout.nodeWidth), end.y - nodeHeight / 2 - (input ? portHeight : 0)];
  const lead = Math.min((y2 - y1) / 2, 30 + (y2 - y1) / 5);
  const passed = layout.rows.slice(start.row + 1, end.row);

  const isSteep = Math.abs(x2 - x1) < y2 - y1; // a bend would put a hook in any other
  const bends = isSteep && rank < maxRoutedEdges ? [0, 0.5, -0.5, 1, -1, 1.5, -1.5, 2.2, -2.2] : [0];
  const curves = bends
    .map((bend) => bend * layout.nodeWidth)
    .map((bend) => ({ xs: [x1, x1 + bend, x2 + bend, x2], ys: [y1, y1 + lead, y2 - lead, y2] }));
  const costs = curves.map((curve) => (curves.length > 1 ? hiddenAmount(curve, passed, layout) : 0));
  const { xs, ys } = curves[costs.indexOf(Math.min(...costs))];
  const [first, ...rest] = xs.map((x, i) => `${x.toFixed(1)},${ys[i].toFixed(1)}`);
  return `M${first}C${rest.join(" ")}`;
}
