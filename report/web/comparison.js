// Puts the page of a sweep together.
import { lineChart } from "./chart.js";
import { byId, html, pageData, reveal, table } from "./dom.js";
import { drawEmergence } from "./emergence.js";
import { addFigure } from "./figure.js";
import { fixed, plain } from "./format.js";
import { groupStyle, ink, roleStyle } from "./palette.js";

/** @type {ComparisonData} */
const comparison = pageData();
const ruleHeadings = comparison.runs.some((run) => run.rules)
  ? ["Answers right", "Tokens right by rules", "Needed heads explained"]
  : [];

/**
 * @param {string} parent
 * @param {{id: string, title: string}} about
 * @param {(group: RunGroup) => number[][]} bandOf
 * @param {{yName: string, yRange?: [number, number], color: string}} chart The colour is for a lone group.
 */
function addBands(parent, about, bandOf, chart) {
  const series = comparison.groups.map((group, index) => ({
    name: group.name,
    band: bandOf(group),
    points: bandOf(group).map(([step, , median]) => [step, median]),
    ...(comparison.groups.length > 1 ? { legend: group.name, ...groupStyle(index) } : { color: chart.color }),
  }));
  if (series.every(({ band }) => band.length === 0)) return;
  const logScale = /** @type {HTMLInputElement} */ (byId("log-steps"));
  const draw = (/** @type {number} */ width) => lineChart(width, { ...chart, series, log: logScale.checked });
  logScale.addEventListener("change", addFigure(reveal(parent), about, draw).redraw);
  reveal("training");
}

/** @param {RuleSummary | null} rules */
function ruleCells(rules) {
  if (!rules) return ruleHeadings.map(() => "–");
  const texts = rules.texts.map((text) => html("small", {}, text));
  const count = rules.needed === null ? "untested" : `${rules.explained} of ${rules.needed}`;
  const heads = html("span", {}, html("strong", {}, count), ...texts);
  return [fixed(rules.whole_accuracy, 3), fixed(rules.accuracy_with_rules, 3), heads];
}

/** @param {ComparedRun} run */
function runRow(run) {
  const folder = location.protocol === "about:" ? null : run.folder; // a notebook's frame has no files beside it
  const href = folder && `./${folder.split("/").map(encodeURIComponent).join("/")}/report.html`;
  const name = html("span", {}, href ? html("a", { href }, run.name) : run.name);
  if (run.failure) name.append(html("small", { class: "failure" }, `Failed: ${run.failure}`));
  const holders = run.roles.map((held, r) => {
    if (!held) return "–";
    const names = html("strong", { style: `color: ${roleStyle(comparison.roles[r]).color}` }, held.heads);
    return html("span", {}, names, html("small", {}, `${fixed(held.score)}, labelled from step ${plain(held.step)}`));
  });
  return [name, plain(run.steps), fixed(run.val_loss, 3), ...ruleCells(run.rules), ...holders];
}

const lossChart = { yName: comparison.own_objective ? "loss" : "loss (nats)", color: ink };
addBands("losses", { id: "validation-loss", title: "Validation loss" }, (group) => group.val_loss, lossChart);
addBands("losses", { id: "training-loss", title: "Training loss" }, (group) => group.loss, lossChart);
comparison.roles.forEach((role, r) => {
  const about = { id: `role-${r}`, title: `The best ${role} head of each run` };
  const { color } = roleStyle(role);
  addBands("role-scores", about, (group) => group.roles[r].band, { yName: `${role} score`, yRange: [0, 1], color });
});
if (comparison.roles.length > 0) {
  const note =
    "The band is the median rise of the best score. A dot is the step at which a run earned the label, and a " +
    "triangle their median; that depends on a threshold, so it does not say which role began first. Roles are seen " +
    "only at probes, so lower probe_every for finer steps.";
  const about = { id: "emergence", title: "When each role emerged", note };
  addFigure(reveal("spread"), about, (width) => drawEmergence(width, comparison));
}
const runHeadings = ["Run", "Steps", "Validation loss", ...ruleHeadings, ...comparison.roles];
byId("runs").append(table("Runs", runHeadings, comparison.runs.map(runRow)));
