// The report's data, and look-ups in it. A head is an index into `heads`.
import { pageData } from "./dom.js";
import { isTelling } from "./palette.js";

/** @type {ReportData} A circuit's page has only what ModelData lists, and that of bare patterns less. */
export const report = pageData();
export const { analysis, samples } = report;
export const { heads } = analysis;
export const headNames = heads.map(({ layer, head }) => `${layer}.${head}`);

/** What the reader calls each head. Bare patterns bring their own names, which need not differ. */
export const headTitles = report.head_titles || headNames;

/**
 * @param {number} head
 * @param {string} role
 */
export function finalScore(head, role) {
  return heads[head].scores[role] || 0;
}

/**
 * A label in words.
 * @param {{label: string, offset: number | null}} head On any of its inputs.
 */
export function labelText({ label, offset }) {
  return label === "fixed_offset" ? `fixed offset of ${offset}` : label;
}

/**
 * The role that a head's story is told by: the one it has, or else the one it comes nearest to.
 * @param {number} head
 */
export function mainRole(head) {
  const held = heads[head].roles.filter(isTelling);
  const candidates = held.length > 0 ? held : report.roles.filter(isTelling);
  return candidates.reduce((a, b) => (finalScore(head, b) > finalScore(head, a) ? b : a), candidates[0]);
}

/** The roles that some head has, the most telling first, each with its heads from the strongest down. */
export const foundRoles = report.roles
  .filter(isTelling)
  .map((role) => ({
    role,
    holders: [...heads.keys()]
      .filter((head) => heads[head].roles.includes(role))
      .sort((a, b) => finalScore(b, role) - finalScore(a, role)),
  }))
  .filter(({ holders }) => holders.length > 0);

/**
 * A head's score at each recorded step at which it has one.
 * @param {number} head
 * @param {string} role
 */
export function scoreCurve(head, role) {
  const scores = report.history.tracks[head].scores[report.roles.indexOf(role)] || [];
  return scores.flatMap((score, i) => (score === null ? [] : [[report.history.steps[i], score]]));
}

/**
 * A head's label, and its score for a role, as last recorded at or before a step.
 * @param {number} head
 * @param {number} step
 * @returns {{label: string, score: (role: string) => number | null | undefined}}
 */
export function headThen(head, step) {
  if (step >= report.step) return { label: heads[head].label, score: (role) => heads[head].scores[role] };
  const record = report.history.steps.filter((recorded) => recorded <= step).length - 1;
  const { labels, scores } = report.history.tracks[head];
  return { label: labels[record] || "none", score: (role) => scores[report.roles.indexOf(role)][record] };
}

/** @type {Map<Frame, Uint8Array>} */
const decodedFrames = new Map();

/**
 * @param {Sample} sample
 * @param {Frame} frame
 * @param {string} name Of a head.
 * @returns {Pattern | null} Null for a head that shows no pattern.
 */
export function patternIn(sample, frame, name) {
  const index = sample.heads.indexOf(name);
  if (index < 0) return null;
  let levels = decodedFrames.get(frame);
  if (!levels) {
    const bytes = atob(frame.levels);
    levels = new Uint8Array(bytes.length);
    for (let i = 0; i < bytes.length; i++) levels[i] = bytes.charCodeAt(i);
    decodedFrames.set(frame, levels);
  }
  const size = sample.tokens.length;
  return { size, levels: levels.subarray(index * size * size, (index + 1) * size * size) };
}

/**
 * @param {Sample} sample
 * @param {number} frame
 * @param {number} head
 */
export function patternOf(sample, frame, head) {
  return patternIn(sample, sample.frames[frame], headNames[head]);
}
