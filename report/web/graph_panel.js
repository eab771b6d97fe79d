// The chosen node: its label, rule and pattern if it is a head, and its edges in and out.
import { chooser, html, table } from "./dom.js";
import { addFigure } from "./figure.js";
import { fixed, shortened, significant } from "./format.js";
import { destinationName, drawn, graph, graphView, nodeEvidence, nodeLook, shownScore } from "./graph_model.js";
import { watchGraph } from "./graph_model.js";
import { analysis, labelText, patternIn, samples } from "./model.js";
import { roleStyle, verdictColor } from "./palette.js";
import { drawing } from "./shapes.js";
import { tokenMatrix } from "./token_matrix.js";

function nodeFacts() {
  const { name, label, color } = nodeLook(graphView.node);
  const title = graph.nodes[graphView.node].head ? `Head ${name}${label && `: ${label}`}` : name;
  const facts = [html("h3", { style: `color: ${color}` }, title)];
  const evidence = nodeEvidence(graphView.node);
  if (!evidence) return facts;
  const others = evidence.other_inputs
    .filter((other) => labelText(other) !== labelText(evidence))
    .map((other) => ` On ${other.probe} its label is “${labelText(other)}”.`);
  facts.push(html("p", {}, `On ${analysis.probe}, it ${roleStyle(evidence.label).meaning}.`, ...others));
  if (evidence.rule) {
    const { text, fit, verdict } = evidence.rule;
    const judged = html("strong", { style: `color: ${verdictColor(verdict)}` }, verdict);
    facts.push(html("p", { id: "node-rule" }, `Its rule: ${text}. Fit ${fixed(fit)}; verdict: `, judged, "."));
  }
  return facts;
}

function nodeEdgeTables() {
  const edges = drawn.edges.map((rank) => ({ ...graph.edges[rank], score: shownScore(rank) }));
  const incoming = edges
    .filter(({ to }) => to === graphView.node)
    .map(({ from, input, score }) => [`${graph.nodes[from].name}${input && ` → ${input}`}`, significant(score)]);
  const outgoing = edges
    .filter(({ from }) => from === graphView.node)
    .map((edge) => [destinationName(edge), significant(edge.score)]);
  return [
    table("Edges in", [`${incoming.length} in, from`, "Score"], incoming),
    table("Edges out", [`${outgoing.length} out, to`, "Score"], outgoing),
  ];
}

/**
 * The last frame that is not after the chosen step, or else the first.
 * @param {Sample} sample
 */
function frameAtGraphStep({ frames }) {
  const reached = graph.steps.length > 0 ? graph.steps[graphView.step].step : Infinity;
  return frames.filter(({ step }) => step <= reached).pop() || frames[0];
}

/** @param {HTMLElement} parent */
function addNodePattern(parent) {
  let [sample] = samples;
  const headName = () => graph.nodes[graphView.node].head || "";
  const names = samples.map(({ name }) => name);
  const inputs = chooser("node-sample", "on", names, (index) => {
    sample = samples[index];
    redraw();
  });
  const holder = parent.appendChild(html("div"));
  const about = { id: "node-pattern", title: "Pattern" };
  const controls = [names.length > 1 ? inputs : `on ${names[0]}`];
  const { redraw } = addFigure(holder, { ...about, controls }, (width) => {
    if (!headName()) return drawing(width, 0);
    const frame = frameAtGraphStep(sample);
    const { name, color } = nodeLook(graphView.node);
    const shown = { pattern: patternIn(sample, frame, headName()), tokens: sample.tokens, color };
    const step = sample.frames.length > 1 ? frame.step : undefined;
    const when = step === undefined && graph.steps.length > 0 ? ", as trained" : ""; // whatever the slider says
    return tokenMatrix(width, { ...shown, name: `Head ${shortened(name, 12)}${when}`, step }).root;
  });
  const update = () => {
    holder.hidden = !sample.heads.includes(headName());
    redraw();
  };
  watchGraph(["node", "step"], update);
  update();
}

/** @param {HTMLElement} parent */
export function addNodePanel(parent) {
  const panel = parent.appendChild(html("div", { id: "node-panel" }));
  const facts = panel.appendChild(html("div", { id: "node-facts", "aria-live": "polite" }));
  if (samples.length > 0) addNodePattern(panel);
  const edges = panel.appendChild(html("div", { id: "node-edges" }));
  const showFacts = () => facts.replaceChildren(...nodeFacts());
  const showEdges = () => edges.replaceChildren(...nodeEdgeTables());
  watchGraph(["node"], showFacts);
  watchGraph(["node", "size", "step"], showEdges);
  showFacts();
  showEdges();
}
