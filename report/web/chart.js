// The line chart of every page, with bands, levels and the phase change.
import { bottomAxis, makeScale, roundRange } from "./axes.js";
import { svg } from "./dom.js";
import { clamp, fixed, plain, shortened } from "./format.js";
import { highlight, ink, muted, rule } from "./palette.js";
import { box, centered, drawing, haloed, line, pointerAt, rightAligned, strong, text } from "./shapes.js";
import { textWidth, upright } from "./shapes.js";

/** @typedef {{left: number, right: number, top: number, bottom: number, x: Scale, y: Scale}} Plot */

const labelHeight = 14;
const maxDots = 12; // a line with so few points shows where they are

/**
 * @param {Pick<Series, "legend" | "color" | "dash">[]} series
 * @param {number} left
 * @param {number} width
 */
export function chartLegend(series, left, width) {
  const group = svg("g");
  const named = new Set();
  let x = left;
  let y = 8;
  for (const { legend, color, dash = "none" } of series) {
    if (!legend || named.has(legend)) continue;
    named.add(legend);
    const words = shortened(legend, Math.floor((width - left) / 8));
    const length = textWidth(words) + 38;
    if (x > left && x + length - 14 > width) [x, y] = [left, y + 18];
    group.append(line(x, y, x + 18, y, color, { "stroke-width": 3, "stroke-dasharray": dash }));
    group.append(text(x + 24, y, words, { fill: ink }));
    x += length;
  }
  return { group, height: named.size > 0 ? y + 16 : 8 };
}

/**
 * @param {Plot} plot
 * @param {number[][]} points
 */
function pathThrough(plot, points) {
  return `M${points.map(([x, y]) => `${plot.x.at(x).toFixed(1)},${plot.y.at(y).toFixed(1)}`).join("L")}`;
}

/**
 * @param {Plot} plot
 * @param {Series} series
 */
function seriesLine(plot, { points, color, width = 2, dash = "none" }) {
  const stroke = { stroke: color, "stroke-width": width, "stroke-dasharray": dash, "stroke-linejoin": "round" };
  const dots = points.length > maxDots ? [] : points;
  return svg(
    "g",
    { fill: color },
    svg("path", { d: pathThrough(plot, points), fill: "none", ...stroke }),
    ...dots.map(([x, y]) => svg("circle", { cx: plot.x.at(x), cy: plot.y.at(y), r: width + 1 })),
  );
}

/**
 * @param {Plot} plot
 * @param {Series} series
 */
function seriesBand(plot, { band = [], color }) {
  const lows = band.map(([x, low]) => [x, low]);
  const highs = band.map(([x, , , high]) => [x, high]).reverse();
  return svg("path", { d: `${pathThrough(plot, [...lows, ...highs])}Z`, fill: color, "fill-opacity": 0.18 });
}

/**
 * Moves heights apart until their labels don't overlap.
 * @template {{y: number}} T
 * @param {T[]} labels
 * @param {Plot} plot
 */
function spreadOut(labels, plot) {
  labels.sort((a, b) => a.y - b.y);
  let above = -Infinity;
  labels.forEach((label, i) => {
    const lowest = plot.bottom - (labels.length - 1 - i) * labelHeight;
    label.y = above = Math.min(Math.max(label.y, above + labelHeight), lowest);
  });
  return labels;
}

/**
 * @param {Plot} plot
 * @param {Series[]} series
 */
function endLabels(plot, series) {
  const labels = series
    .filter(({ tag }) => tag)
    .map(({ tag = "", color, points }) => ({ tag, color, end: plot.y.at(points[points.length - 1][1]) }))
    .map((label) => ({ ...label, y: label.end }));
  return spreadOut(labels, plot).flatMap(({ tag, color, end, y }) => [
    line(plot.right + 2, end, plot.right + 20, y, color, { "stroke-opacity": 0.6 }),
    text(plot.right + 22, y, tag, { ...strong, fill: color }),
  ]);
}

/**
 * @param {Plot} plot
 * @param {LossLevel[]} levels
 */
function levelMarks(plot, levels) {
  const labels = levels.map(({ name, loss }) => ({ name, y: plot.y.at(loss) - 8 }));
  const lines = labels.map(({ y }) => line(plot.left, y + 8, plot.right, y + 8, muted, { "stroke-dasharray": "4 3" }));
  const names = spreadOut(labels, plot).map(({ name, y }) => text(plot.right - 2, y, name));
  return [...lines, svg("g", { ...rightAligned, ...haloed }, ...names)];
}

/**
 * @param {Plot} plot
 * @param {PhaseChange} phase
 */
function phaseMark({ x, top, bottom, left, right }, phase) {
  const middle = x.at(phase.step);
  const words = `phase change, steps ${plain(phase.begin)}–${plain(phase.end)}`;
  const half = textWidth(words) / 2;
  return [
    box(x.at(phase.begin), top, x.at(phase.end) - x.at(phase.begin), bottom - top, highlight),
    line(middle, top, middle, bottom, muted, { "stroke-dasharray": "2 3" }),
    text(clamp(middle, left + half, right - half), top - 10, words, centered),
  ];
}

/**
 * Names the point that is nearest to the pointer.
 * @param {SVGSVGElement} root
 * @param {Plot} plot
 * @param {Series[]} series
 * @param {string} xName
 */
function addReadout(root, plot, series, xName) {
  const readout = root.appendChild(svg("g", { class: "transient readout" }));
  root.addEventListener("pointerleave", () => readout.replaceChildren());
  root.addEventListener("pointermove", (event) => {
    const pointer = pointerAt(root, event);
    let nearest = 60;
    readout.replaceChildren();
    for (const { name, color, points } of series) {
      for (const [step, value] of points) {
        const [cx, cy] = [plot.x.at(step), plot.y.at(value)];
        const distance = Math.hypot(cx - pointer.x, cy - pointer.y);
        if (distance >= nearest) continue;
        nearest = distance;
        const words = `${name}: ${Math.abs(value) < 0.01 ? plain(value) : fixed(value, 3)} at ${xName} ${plain(step)}`;
        const x = clamp(cx - textWidth(words) / 2, 0, plot.right - textWidth(words));
        const label = text(x, Math.max(cy - 16, 8), words, { ...strong, ...haloed });
        readout.replaceChildren(svg("circle", { cx, cy, r: 4, fill: color }), label);
      }
    }
  });
}

/**
 * @param {number[]} values
 * @returns {[number, number]}
 */
function extent(values) {
  if (values.length === 0) return [0, 1];
  return [values.reduce((a, b) => Math.min(a, b)), values.reduce((a, b) => Math.max(a, b))];
}

/**
 * @param {number} width
 * @param {Chart} chart
 */
export function lineChart(width, chart) {
  const { xName = "step", levels = [] } = chart;
  const series = chart.series.filter(({ points }) => points.length > 0);
  const rows = series.flatMap(({ points, band }) => band || points);
  const values = [...rows.flatMap((row) => row.slice(1)), ...levels.map(({ loss }) => loss)];
  const yRange = chart.yRange || roundRange(...extent(values));
  const yTicks = makeScale(yRange, [0, 1]).ticks(6);

  const left = 28 + Math.max(20, ...yTicks.map((value) => textWidth(plain(value))));
  const legend = chartLegend(series, left, width);
  const top = legend.height + (chart.phase ? 18 : 0);
  const right = width - (series.some(({ tag }) => tag) ? 58 : 24);
  const bottom = top + clamp(width * 0.38, 150, 210);
  const x = makeScale(extent(rows.map(([step]) => step)), [left, right], { log: chart.log, whole: true });
  const y = makeScale(yRange, [bottom, top]);
  const plot = { left, right, top, bottom, x, y };

  const root = drawing(width, bottom + 42, legend.group);
  if (chart.phase) root.append(...phaseMark(plot, chart.phase));
  for (const value of yTicks) {
    root.append(line(left, y.at(value), right, y.at(value), rule));
    root.append(text(left - 6, y.at(value), plain(value), rightAligned));
  }
  root.append(
    bottomAxis(x, plot, chart.log ? `${xName} (log scale)` : xName),
    upright(7, (top + bottom) / 2, chart.yName, centered),
    ...series.filter(({ band }) => band).map((one) => seriesBand(plot, one)),
    ...series.map((one) => seriesLine(plot, one)).reverse(), // the first on top
    ...levelMarks(plot, levels),
    ...endLabels(plot, series),
  );
  if (chart.cursor !== undefined) {
    const at = clamp(x.at(chart.cursor), left, right);
    root.append(line(at, top, at, bottom, ink, { class: "transient cursor", "stroke-width": 1.5 }));
  }
  addReadout(root, plot, series, xName);
  return root;
}
