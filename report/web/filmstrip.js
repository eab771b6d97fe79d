// The strongest head of each main role at a few steps: the whole story in one still picture.
import { reveal, svg } from "./dom.js";
import { addFigure } from "./figure.js";
import { clamp, fixed, plain, shortened } from "./format.js";
import { heatMap } from "./heatmap.js";
import { foundRoles, headNames, headThen, patternOf, samples } from "./model.js";
import { ink, roleStyle } from "./palette.js";
import { centered, drawing, rightAligned, strong, text, upright } from "./shapes.js";

/** @typedef {{role: string, head: number}} StripRow */

const scoreStyle = { ...rightAligned, "font-size": 15 };

/**
 * The first and last frames, and then each time the one whose scores differ most from those already taken.
 * @param {Sample} sample
 * @param {StripRow[]} rows
 * @param {number} count
 */
function tellingFrames(sample, rows, count) {
  const scores = sample.frames.map(({ step }) => rows.map(({ role, head }) => headThen(head, step).score(role) || 0));
  /** @type {(a: number, b: number) => number} */
  const distance = (a, b) => Math.hypot(...scores[a].map((score, row) => score - scores[b][row]));
  const taken = [0, scores.length - 1];
  while (taken.length < Math.min(count, scores.length)) {
    const novelty = scores.map((_, frame) =>
      taken.includes(frame) ? -1 : Math.min(...taken.map((other) => distance(frame, other))),
    );
    taken.push(novelty.indexOf(Math.max(...novelty)));
  }
  return taken.sort((a, b) => a - b);
}

/**
 * @param {number} width
 * @param {Sample} sample
 * @param {StripRow[]} rows
 */
function drawFilmstrip(width, sample, rows) {
  const [left, top, gap] = [44, 24, 12];
  const frames = tellingFrames(sample, rows, clamp(Math.floor((width - left) / 130), 3, 7));
  const pitch = Math.min(Math.floor((width - left + gap) / frames.length), 190);
  const side = pitch - gap;
  const root = drawing(width, top + rows.length * pitch - gap);
  frames.forEach((frame, column) => {
    const words = `step ${plain(sample.frames[frame].step)}`;
    root.append(text(left + column * pitch, 8, words, { fill: ink, "font-size": 14 }));
  });
  rows.forEach(({ role, head }, row) => {
    const y = top + row * pitch;
    const heading = svg("g", { ...centered, "font-size": 14 });
    heading.append(upright(9, y + side / 2, shortened(role, 14), { ...strong, fill: roleStyle(role).color }));
    heading.append(upright(27, y + side / 2, `head ${headNames[head]}`));
    root.append(heading);
    frames.forEach((frame, column) => {
      const x = left + column * pitch;
      const then = headThen(head, sample.frames[frame].step);
      const holds = then.label === role || then.label === "mixed";
      const { color } = roleStyle(holds ? role : "none");
      const emphasis = holds ? { ...strong, fill: color } : {};
      root.append(heatMap(patternOf(sample, frame, head), { x, y, side, color }));
      root.append(text(x + side - 6, y + 12, fixed(then.score(role)), { ...scoreStyle, ...emphasis }));
    });
  });
  return root;
}

export function showFilmstrip() {
  const sample = samples.find(({ frames }) => frames.length > 1);
  if (!sample || foundRoles.length === 0) return;
  const rows = foundRoles.slice(0, 2).map(({ role, holders }) => ({ role, head: holders[0] }));
  rows.sort((a, b) => a.head - b.head);
  const note =
    `Attention on ${sample.name}: each row of a square is a query, and each column a key. ` +
    "The number is the head's score; colour means that it has passed the label's threshold, which heads that share " +
    "a job do later than they begin it.";
  const about = { id: "filmstrip", title: "Heads forming", note };
  addFigure(reveal("story"), about, (width) => drawFilmstrip(width, sample, rows));
}
