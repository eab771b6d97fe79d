// The charts of the loss, of logged values and of the heads' scores.
import { lineChart } from "./chart.js";
import { byId, chooser, reveal } from "./dom.js";
import { addFigure } from "./figure.js";
import { fixed, shortened } from "./format.js";
import { analysis, finalScore, headNames, heads, mainRole, report, scoreCurve } from "./model.js";
import { faint, ink, roleStyle } from "./palette.js";
import { shownStep, view, watch } from "./view.js";

const maxTags = 8;
const maxValueCharts = 6;

/**
 * @param {string | undefined} chosenRole Without one, each head shows its main role.
 * @returns {Series[]}
 */
function scoreSeries(chosenRole) {
  const lines = heads.map((_, head) => {
    const role = chosenRole || mainRole(head);
    return { head, role, holds: heads[head].roles.includes(role) };
  });
  lines.sort((a, b) => Number(b.holds) - Number(a.holds) || finalScore(b.head, b.role) - finalScore(a.head, a.role));
  return lines.map(({ head, role, holds }, rank) => ({
    name: `${headNames[head]} ${role}`,
    points: scoreCurve(head, role),
    color: holds ? roleStyle(role).color : faint,
    width: (holds ? 2 : 1) + (head === view.head ? 1 : 0),
    legend: holds ? role : "without the label",
    tag: (holds && rank < maxTags) || head === view.head ? headNames[head] : "",
  }));
}

/**
 * A chart over the steps, with the phase change and the slider's step.
 * @param {HTMLElement} parent
 * @param {Parameters<typeof addFigure>[1]} about
 * @param {() => Chart} describe
 */
function addStepChart(parent, about, describe) {
  const logScale = /** @type {HTMLInputElement} */ (byId("log-steps"));
  const { redraw } = addFigure(parent, about, (width) => {
    const cursor = shownStep() < report.history.last_step ? shownStep() : undefined;
    return lineChart(width, { ...describe(), phase: analysis.phase_change, log: logScale.checked, cursor });
  });
  logScale.addEventListener("change", redraw);
  watch(["sample", "frame"], redraw);
  return redraw;
}

function addScoreChart() {
  /** @type {string | undefined} */
  let role;
  const roles = report.roles.filter((one) => heads.some((_, head) => scoreCurve(head, one).length > 0));
  const roleList = chooser("score-role", "for", ["their roles", ...roles], (index) => {
    role = roles[index - 1];
    redraw();
  });
  const about = { id: "scores", title: "Head scores", controls: [roleList] };
  const redraw = addStepChart(byId("curves"), about, () => ({
    series: scoreSeries(role),
    yName: role ? `${role} score` : "score",
    yRange: [0, 1],
  }));
  watch(["head"], redraw);
}

/** @param {{name: string, points: number[][]}} value */
function valueChart({ name, points }) {
  return { series: [{ name, points, color: ink, width: 1.5 }], yName: shortened(name, 26) };
}

/** Each has a scale of its own, so each gets a chart; many share one, with a list to choose from. */
function addValueCharts() {
  const { values } = report.history;
  if (values.length <= maxValueCharts) {
    values.forEach((value, i) => {
      addStepChart(byId("curves"), { id: `value-${i}`, title: shortened(value.name, 40) }, () => valueChart(value));
    });
    return;
  }
  let chosen = values[0];
  const names = values.map(({ name }) => name);
  const list = chooser("value-name", "of", names, (index) => {
    chosen = values[index];
    redraw();
  });
  const about = { id: "values", title: "Logged values", controls: [list] };
  const redraw = addStepChart(byId("curves"), about, () => valueChart(chosen));
}

function phaseNote() {
  if (!analysis.phase_change) return undefined;
  const { measure } = analysis.phase_change;
  const names = new Map([
    ["accuracy", "validation accuracy"],
    ["in_context_score", "the in-context score"],
  ]);
  const name = names.get(measure) || "the best induction score";
  return `In the shaded steps, ${name} goes from a tenth of its change to nine tenths.`;
}

/** A user's objective has no known unit, so the cross-entropy then gets a chart of its own. */
function addLossCharts() {
  const { loss, val_loss: entropy, val_objective: objective, loss_levels: levels } = report.history;
  const training = { name: "training", legend: "training", points: loss, color: faint, width: 1.5 };
  /** @param {number[][]} points */
  const validation = (points) => ({ name: "validation", legend: "validation", points, color: ink });
  const ownObjective = objective.length > 0;
  if (ownObjective) {
    const series = [validation(objective), training];
    addStepChart(byId("curves"), { id: "objective", title: "Objective" }, () => ({ series, yName: "objective" }));
  }
  const series = ownObjective ? [validation(entropy)] : [validation(entropy), training];
  if (series.every(({ points }) => points.length === 0)) return;
  const about = { id: "loss", title: ownObjective ? "Cross-entropy" : "Loss", note: phaseNote() };
  addStepChart(byId("curves"), about, () => ({ series, levels, yName: "loss (nats)" }));
}

export function showTraining() {
  const { loss, val_loss: entropy, val_objective: objective, steps, values, last_step: lastStep } = report.history;
  if ([loss, entropy, objective, steps, values].every((list) => list.length === 0)) return;
  reveal("training");
  const early = analysis.phase_change && analysis.phase_change.end < lastStep / 20;
  byId("log-steps").toggleAttribute("checked", Boolean(early));

  addLossCharts();
  if (steps.length > 0 && heads.length > 0) addScoreChart();
  addValueCharts();
}

export function showContext() {
  const points = report.history.in_context;
  if (points.length > 1) {
    const note =
      "The loss late in the context less the loss early in it, which ends at " +
      `${fixed(points[points.length - 1][1])}. Below zero, the model gains from what it has read.`;
    const series = [{ name: "in-context score", points, color: ink }];
    const about = { id: "in-context", title: "In-context-learning score", note };
    reveal("context");
    addStepChart(byId("context-curves"), about, () => ({ series, yName: "loss difference (nats)" }));
  }

  const losses = analysis.evaluation ? analysis.evaluation.loss_by_position : [];
  const byPosition = losses.flatMap((value, position) => (value === null ? [] : [[position, value]]));
  if (byPosition.length > 1) {
    const about = { id: "position-loss", title: "Loss by position", note: `On ${analysis.measured_on}.` };
    const series = [{ name: "loss", points: byPosition, color: ink }];
    reveal("context");
    addFigure(byId("context-curves"), about, (width) =>
      lineChart(width, { series, xName: "position", yName: "loss (nats)" }),
    );
  }
}
