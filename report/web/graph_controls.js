// The sliders for the circuit's size and for the step of training.
import { button, html } from "./dom.js";
import { fixed, plain } from "./format.js";
import { chooseInGraph, drawn, graph, graphView, watchGraph } from "./graph_model.js";

const sizeGrowth = 1.04; // from one stop of the slider to the next, so that it suits 10 edges and 1,000 alike

/**
 * @param {{id: string, label: string, part: "size" | "step", stops: number[]}} about
 * @param {() => string} describe
 */
function graphSlider({ id, label, part, stops }, describe) {
  const slider = html("input", { id, type: "range", min: 0, max: stops.length - 1 });
  const readout = html("p", { id: `${id}-readout` });
  const showPosition = () => {
    slider.value = String(stops.indexOf(graphView[part]));
    readout.textContent = describe();
    slider.setAttribute("aria-valuetext", describe());
  };
  slider.addEventListener("input", () => chooseInGraph({ [part]: stops[slider.valueAsNumber] }));
  watchGraph([part], showPosition);
  showPosition();
  return html("div", { class: "slider" }, html("label", { for: id }, label), slider, readout);
}

function sizeSentence() {
  const { size } = graphView;
  const taken = `Of the ${plain(size)} largest, ${plain(drawn.edges.length)} on a path.`;
  const test = graph.tests.find(({ largest }) => largest === size);
  if (!test) return `${taken} This size was not tested.`;
  const interval = test.interval ? ` (${fixed(test.interval[0])} to ${fixed(test.interval[1])})` : "";
  return `${taken} Faithfulness ${fixed(test.faithfulness)}${interval}.`;
}

/** @param {number} size */
function sizeButton(size) {
  const words = size === graph.largest ? `${plain(size)}, the circuit` : plain(size);
  const element = button(words, () => chooseInGraph({ size }), { class: "head" });
  const mark = () => element.setAttribute("aria-pressed", String(graphView.size === size));
  watchGraph(["size"], mark);
  mark();
  return element;
}

function sizeSlider() {
  const most = graph.edges.length;
  const tested = graph.tests.map(({ largest }) => largest).filter((size) => size <= most);
  const sizes = new Set([...tested, most]);
  for (let size = 1; size < most; size = Math.ceil(size * sizeGrowth)) sizes.add(size);
  const stops = [...sizes].sort((a, b) => a - b);
  const control = graphSlider({ id: "graph-size", label: "Edges", part: "size", stops }, sizeSentence);
  if (tested.length > 0) control.append(html("p", { id: "tested-sizes" }, "Tested: ", ...tested.map(sizeButton)));
  if (graph.largest > most) {
    const words = `The circuit takes the ${plain(graph.largest)} largest edges; this page holds only ${plain(most)}.`;
    control.append(html("p", { id: "graph-cut" }, html("strong", {}, words)));
  }
  return control;
}

function stepSentence() {
  const { step, accuracy, faithfulness } = graph.steps[graphView.step];
  const tested =
    faithfulness === null
      ? "No faithfulness, as the model does not do clearly better with every edge than with none"
      : `The circuit's faithfulness is ${fixed(faithfulness)}`;
  return `Step ${plain(step)}: accuracy ${fixed(accuracy)}. ${tested}.`;
}

export function graphControls() {
  const controls = html("div", { id: "graph-controls" }, sizeSlider());
  if (graph.steps.length > 0) {
    const stops = [...graph.steps.keys()];
    controls.append(graphSlider({ id: "graph-step", label: "Step", part: "step", stops }, stepSentence));
  }
  return controls;
}
