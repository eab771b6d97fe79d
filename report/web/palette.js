// Colours, after Okabe and Ito's set for colour-blind readers and darkened where they are also used for text.
// A colour never stands alone: its role or group is always named beside it.

export const ink = "#1b2430";
export const muted = "#5b6675";
export const faint = "#aab2bd";
export const rule = "#e3e7ec";
export const wash = "#f3f5f8";
export const highlight = "#fdf3d9";

const distinct = ["#0072b2", "#c85200", "#00805e", "#b0508a", "#8a6d00", "#5d3a9b", ink];

const standardRoles = new Map([
  ["shift", { color: distinct[0], meaning: "looks at the previous token" }],
  ["induction", { color: distinct[1], meaning: "looks at what followed its token before" }],
  ["duplicate", { color: distinct[2], meaning: "looks at earlier copies of its token" }],
  ["current", { color: distinct[3], meaning: "looks at its own token" }],
  ["sink", { color: "#77705f", meaning: "rests on the first token" }], // quiet: most large models' heads do
  ["syntactic", { color: distinct[5], meaning: "looks at a grammatically related word" }],
  ["fixed_offset", { color: distinct[4], meaning: "looks a fixed distance back" }],
  ["uniform", { color: muted, meaning: "spreads its attention evenly" }],
  ["mixed", { color: ink, meaning: "has two roles about equally" }],
  ["none", { color: muted, meaning: "has no clear role" }],
]);
const ownRole = { color: "#00747a", meaning: "looks where its user-defined role says" };

/** @param {string} role */
export function roleStyle(role) {
  return standardRoles.get(role) || ownRole;
}

/**
 * Whether a label says that the head does something in particular.
 * @param {string} label
 */
export function isTelling(label) {
  return label !== "none" && label !== "uniform";
}

/** @param {number} index */
export function groupStyle(index) {
  const dashes = ["none", "7 3", "2 3"];
  const round = Math.floor(index / distinct.length);
  return { color: distinct[index % distinct.length], dash: dashes[round % dashes.length] };
}

export const wrongColor = "#b3261e";
export const verdictColors = new Map([
  ["explained", "#00805e"],
  ["unexplained", wrongColor],
  ["not needed", muted],
  ["untested", muted],
]);

/** @param {string} verdict */
export function verdictColor(verdict) {
  return verdictColors.get(verdict) || muted;
}

const inputColors = new Map([
  ["q", "#8250c4"],
  ["k", "#b87800"],
  ["v", "#0b8a8f"],
]);

/** @param {string} input Where an edge ends: "q", "k", "v", or nothing for a node that has one input. */
export function inputColor(input) {
  return inputColors.get(input) || muted;
}
