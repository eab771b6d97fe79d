// Puts the view of a circuit of edges together, and lists the edges.
import { html, table } from "./dom.js";
import { plain, significant } from "./format.js";
import { addFormingCharts, addSizeChart } from "./graph_charts.js";
import { graphControls } from "./graph_controls.js";
import { addGraphFigure } from "./graph_figure.js";
import { destinationName, drawn, graph, graphView, leadingNode, nodeLook, watchGraph } from "./graph_model.js";
import { addNodePanel } from "./graph_panel.js";
import { inputColor } from "./palette.js";

const maxListedEdges = 200;

/**
 * @param {string} name
 * @param {number} node
 */
function endCell(name, node) {
  const { label, color } = nodeLook(node);
  return html("span", {}, name, html("span", { style: `color: ${color}` }, label && ` ${label}`));
}

/** @param {GraphEdge} edge */
function edgeRow(edge) {
  const { from, to, input, score, interval } = edge;
  const style = `--share: ${Math.abs(score / graph.edges[0].score) || 0}; --role: ${inputColor(input)}`;
  return [
    endCell(graph.nodes[from].name, from),
    endCell(destinationName(edge), to),
    html("span", { class: "bar", style }, significant(score)),
    interval ? interval.map(significant).join(" to ") : "–",
  ];
}

/** @param {HTMLElement} parent */
function addEdgeTable(parent) {
  const holder = parent.appendChild(html("div", { id: "edge-table" }));
  const show = () => {
    const listed = drawn.edges.slice(0, maxListedEdges).map((rank) => graph.edges[rank]);
    const cut = listed.length < drawn.edges.length;
    const note = [
      cut ? `The ${listed.length} largest of the ${plain(drawn.edges.length)} drawn. ` : "",
      "A positive score helps the task.",
      graph.steps.length > 0 ? " These scores, and the heads' labels, are those of the trained model." : "",
    ];
    holder.hidden = listed.length === 0;
    holder.replaceChildren(
      html("h3", {}, "The edges"),
      html("p", { class: "note" }, ...note),
      table("Edges", ["From", "To", "Score", "95% interval"], listed.map(edgeRow)),
    );
  };
  watchGraph(["size"], show);
  show();
}

/** @param {HTMLElement} parent */
export function showGraph(parent) {
  graphView.node = leadingNode();
  const [figures, charts] = [html("div", { id: "graph-view" }), html("div", { class: "pair" })];
  parent.append(graphControls(), figures, charts);
  addGraphFigure(figures);
  addNodePanel(figures);
  if (graph.steps.length > 1) addFormingCharts(charts);
  if (graph.tests.length > 1) addSizeChart(charts);
  addEdgeTable(charts);
}
