// Faithfulness against the circuit's size, and the circuit over training.
import { lineChart } from "./chart.js";
import { addFigure } from "./figure.js";
import { destinationName, graph, graphView, watchGraph } from "./graph_model.js";
import { faint, groupStyle, ink } from "./palette.js";

/**
 * From 0 to 1, and further if a value is.
 * @param {number[][]} rows Each is an x and its values.
 * @returns {[number, number]}
 */
function unitRangeOver(rows) {
  const values = rows.flatMap((row) => row.slice(1));
  return [Math.min(0, ...values), Math.max(1, ...values)];
}

/** @param {HTMLElement} parent */
export function addSizeChart(parent) {
  const points = graph.tests.map(({ largest, faithfulness }) => [largest, faithfulness]);
  const band = graph.tests.map(({ largest, faithfulness, interval }) => {
    const [low, high] = interval || [faithfulness, faithfulness];
    return [largest, low, faithfulness, high];
  });
  const chance = graph.tests
    .filter(({ random }) => random.length > 0)
    .map(({ largest, random }) => [largest, random.reduce((a, b) => a + b) / random.length]);
  const series = [
    { name: "largest edges", legend: "the largest edges", points, band, color: groupStyle(0).color },
    { name: "random edges", legend: "random circuits", points: chance, color: faint, dash: "5 3" },
  ];
  const note =
    "0 is the model with no edge, and 1 the whole model. The size counts the edges taken, before those on no path " +
    "are dropped. The band is the 95% interval over the rows.";
  const yRange = unitRangeOver([...band, ...chance]);
  const { redraw } = addFigure(parent, { id: "size-curve", title: "Faithfulness by size", note }, (width) =>
    lineChart(width, { series, xName: "size", yName: "faithfulness", yRange, log: true, cursor: graphView.size }),
  );
  watchGraph(["size"], redraw);
}

/**
 * @param {HTMLElement} parent
 * @param {Parameters<typeof addFigure>[1]} about
 * @param {Chart} chart
 */
function addGraphStepChart(parent, about, chart) {
  const cursor = () => (graphView.step < graph.steps.length - 1 ? graph.steps[graphView.step].step : undefined);
  const { redraw } = addFigure(parent, about, (width) => lineChart(width, { ...chart, cursor: cursor() }));
  watchGraph(["step"], redraw);
}

/** @param {HTMLElement} parent */
export function addFormingCharts(parent) {
  const accurate = graph.steps.map(({ step, accuracy }) => [step, accuracy]);
  const faithful = graph.steps.flatMap(({ step, faithfulness: value }) => (value === null ? [] : [[step, value]]));
  const { color } = groupStyle(0);
  const series = [
    { name: "accuracy", legend: "the model's accuracy", points: accurate, color: ink },
    { name: "faithfulness", legend: "the circuit's faithfulness", points: faithful, color, dash: "7 3" },
  ];
  const note = "The same edges are tested at each step where the model does clearly better with all than with none.";
  const chart = { series, yName: "accuracy and faithfulness", yRange: unitRangeOver(faithful) };
  addGraphStepChart(parent, { id: "circuit-steps", title: "The circuit over training", note }, chart);
  if (graph.followed.length === 0) return;

  const dashes = ["none", "7 3", "2 3", "9 3 2 3", "4 5"];
  const scores = graph.followed.map((rank, i) => {
    const name = `${graph.nodes[graph.edges[rank].from].name} → ${destinationName(graph.edges[rank])}`;
    const points = graph.steps.map(({ step, scores: all }) => [step, all[rank]]);
    return { name, legend: name, points, color: groupStyle(i).color, dash: dashes[i] };
  });
  const chosen = "The circuit's largest edge from a head to a query, a key and a value, then its largest others.";
  const about = { id: "edge-steps", title: "Edges over training", note: chosen };
  addGraphStepChart(parent, about, { series: scores, yName: "score" });
}
