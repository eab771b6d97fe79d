// The graph of edges, and what the reader has chosen of it.
import { headNames, heads, labelText, report } from "./model.js";
import { ink, roleStyle } from "./palette.js";

/** @type {Graph} */
export const graph = report.graph || {
  finding: "", largest: 0, nodes: [], edges: [], tests: [], steps: [], followed: [], notes: [],
};
const logitsNode = graph.nodes.length - 1;

/**
 * The largest edges, less those on no path among them from the input to the logits.
 * @param {number} size
 */
function edgesOnPaths(size) {
  const taken = graph.edges.slice(0, size);
  const inOrder = [...taken].sort((a, b) => a.from - b.from);
  const [fed, feeding] = [new Set([0]), new Set([logitsNode])];
  for (const { from, to } of inOrder) if (fed.has(from)) fed.add(to);
  for (const { from, to } of inOrder.reverse()) if (feeding.has(to)) feeding.add(from);
  return taken.flatMap(({ from, to }, rank) => (fed.has(from) && feeding.has(to) ? [rank] : []));
}

/** @param {number} size */
function circuitOfSize(size) {
  const edges = edgesOnPaths(size);
  const senders = new Set(edges.map((rank) => graph.edges[rank].from));
  return { edges, nodes: [...graph.nodes.keys()].filter((node) => senders.has(node) || node % logitsNode === 0) };
}

/** `step` is an index into graph.steps. The edges of `node` stand out only while it is `picked`. */
export const graphView = {
  size: Math.min(graph.largest, graph.edges.length),
  step: graph.steps.length - 1,
  node: logitsNode,
  picked: false,
};

/** The edges and nodes at the chosen size. */
export const drawn = circuitOfSize(graphView.size);

/** @type {{parts: (keyof typeof graphView)[], react: () => void}[]} */
const graphWatchers = [];

/**
 * @param {(keyof typeof graphView)[]} parts
 * @param {() => void} react
 */
export function watchGraph(parts, react) {
  graphWatchers.push({ parts, react });
}

/** The head that the largest edge from a head leaves, or else the logits. */
export function leadingNode() {
  const senders = drawn.edges.map((rank) => graph.edges[rank].from);
  return senders.find((node) => graph.nodes[node].head) ?? logitsNode;
}

/** @param {Partial<typeof graphView>} changes */
export function chooseInGraph(changes) {
  const before = { ...graphView };
  Object.assign(graphView, changes);
  if (graphView.size !== before.size) Object.assign(drawn, circuitOfSize(graphView.size));
  if (!drawn.nodes.includes(graphView.node)) Object.assign(graphView, { node: leadingNode(), picked: false });
  for (const { parts, react } of graphWatchers) {
    if (parts.some((part) => graphView[part] !== before[part])) react();
  }
}

/**
 * At the chosen step, if there are steps.
 * @param {number} rank
 */
export function shownScore(rank) {
  return graph.steps.length > 0 ? graph.steps[graphView.step].scores[rank] : graph.edges[rank].score;
}

// One scale for all steps and sizes, so that an edge is seen to grow.
const peakScore = [graph.edges.map(({ score }) => score), ...graph.steps.map(({ scores }) => scores)]
  .flat()
  .reduce((peak, score) => Math.max(peak, Math.abs(score)), Number.MIN_VALUE);

/**
 * How heavily a score is drawn, from 0 to 1. The square root keeps the many small edges apart.
 * @param {number} score
 */
export function scoreWeight(score) {
  return Math.sqrt(Math.abs(score) / peakScore);
}

/**
 * @param {number} node
 * @returns {HeadEvidence | undefined}
 */
export function nodeEvidence(node) {
  return heads[headNames.indexOf(graph.nodes[node].head || "")];
}

/**
 * The label is empty unless the node is a head that has one.
 * @param {number} node
 */
export function nodeLook(node) {
  const { name, head } = graph.nodes[node];
  const evidence = nodeEvidence(node);
  const label = evidence && evidence.label !== "none" ? labelText(evidence) : "";
  return { name, label, color: head ? roleStyle(evidence ? evidence.label : "none").color : ink };
}

/**
 * As in "9.6.q" or "mlp3".
 * @param {GraphEdge} edge
 */
export function destinationName({ to, input }) {
  return input ? `${graph.nodes[to].name}.${input}` : graph.nodes[to].name;
}
