// The graph as it is shown, in Graphviz's language.
import { drawn, graph, nodeLook, scoreWeight, shownScore } from "./graph_model.js";
import { inputColor } from "./palette.js";

/** @param {string} words */
function dotString(words) {
  return `"${words.replace(/["\\]/g, "\\$&").replace(/\n/g, "\\n")}"`;
}

/** @param {number} node */
function dotName(node) {
  return dotString(graph.nodes[node].name);
}

/** @param {number} node */
function dotNode(node) {
  const { name, label, color } = nodeLook(node);
  const shape = graph.nodes[node].head ? "box" : "ellipse";
  return `${dotName(node)} [label=${dotString(`${name}\n${label}`.trim())}, color="${color}", shape=${shape}];`;
}

/** @param {number} rank */
function dotEdge(rank) {
  const { from, to, input } = graph.edges[rank];
  const score = shownScore(rank);
  const look = [
    `label=${dotString(input)}`,
    `color="${inputColor(input)}"`,
    `penwidth=${(0.4 + 6 * scoreWeight(score)).toFixed(2)}`,
    `style=${score < 0 ? "dashed" : "solid"}`,
    `tooltip="${score}"`,
  ];
  return `${dotName(from)} -> ${dotName(to)} [${look.join(", ")}];`;
}

export function graphvizText() {
  const depths = [...new Set(drawn.nodes.map((node) => graph.nodes[node].depth))];
  const layers = depths.map((depth) => drawn.nodes.filter((node) => graph.nodes[node].depth === depth));
  const statements = [
    ...drawn.nodes.map(dotNode),
    ...layers.map((layer) => `{ rank=same; ${layer.map(dotName).join("; ")}; }`),
    // These keep the layers in order where no edge joins them.
    ...layers.slice(1).map(([first], i) => `${dotName(layers[i][0])} -> ${dotName(first)} [style=invis];`),
    ...drawn.edges.map(dotEdge),
  ];
  return `digraph circuit {\n${statements.map((statement) => `  ${statement}\n`).join("")}}\n`;
}
