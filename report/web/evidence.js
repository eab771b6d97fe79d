// Why the chosen head has its label: its scores against chance, and what else is known of it.
import { makeScale } from "./axes.js";
import { byId, html, svg } from "./dom.js";
import { addFigure } from "./figure.js";
import { fixed, plain, shortened, signed } from "./format.js";
import { analysis, headNames, heads, labelText, mainRole, report } from "./model.js";
import { faint, ink, isTelling, roleStyle, wash } from "./palette.js";
import { box, drawing, line, rightAligned, strong, text, textWidth } from "./shapes.js";
import { view, watch } from "./view.js";

/** @param {number} width */
function drawScores(width) {
  const head = heads[view.head];
  const roles = report.roles.filter((role) => role in head.scores);
  const left = Math.max(...roles.map((role) => textWidth(shortened(role, 14))), 56) + 16;
  const [score, interval, chance] = [width - 128, width - 52, width - 1];
  const x = makeScale([0, 1], [left, score - 42]);
  const root = drawing(width, 22 + roles.length * 23, text(0, 8, `head ${headNames[view.head]}`, strong));
  root.append(svg("g", rightAligned, text(score, 8, "score"), text(interval, 8, "95% CI"), text(chance, 8, "chance")));

  roles.forEach((role, row) => {
    const y = 32 + row * 23;
    const [value, level, range] = [head.scores[role], head.chance[role], head.interval[role]];
    const holds = head.roles.includes(role);
    const color = holds ? roleStyle(role).color : faint;
    const group = svg("g", holds ? { ...strong, fill: color } : {}, text(0, y, shortened(role, 14)));
    group.append(box(left, y - 7, x.at(1) - left, 14, wash), text(score, y, fixed(value), rightAligned));
    root.append(group, text(chance, y, fixed(level), rightAligned));
    if (value === null || !range) return;
    group.append(box(left, y - 7, x.at(value) - left, 14, color), line(x.at(range[0]), y, x.at(range[1]), y, ink));
    root.append(text(interval, y, `${fixed(range[0])}–${fixed(range[1])}`, rightAligned));
    if (level !== null) group.append(line(x.at(level), y - 9, x.at(level), y + 9, ink, { "stroke-width": 2 }));
  });
  return root;
}

/** @param {HeadEvidence} head */
function probeSentence(head) {
  const others = Object.entries(head.probe).filter(([, probe]) => probe !== analysis.probe);
  const exceptions = others.map(([role, probe]) => `; ${role} on ${probe}`).join("");
  const when = report.history.last_step > 0 ? ` at step ${plain(report.step)}` : "";
  return `Scored${when} on ${analysis.probe}${exceptions}. The upright tick is chance.`;
}

/**
 * Why high scores earned no label.
 * @param {HeadEvidence} head
 */
function doubtSentences({ doubts = {}, weakest = {} }) {
  const sentences = Object.entries(doubts).map(([role, doubt]) => {
    if (doubt === "signed_weights") return "Its pattern has negative weights, for which no score is defined.";
    if (doubt === "short_rows") return "These rows are too short to tell one role from another.";
    if (doubt === "same_keys") return "On this input, following a repeat and looking at a fixed place are alike.";
    if (doubt === "sharp_at_targets") return `Its ${role} score does not hold where the answers are predicted.`;
    const worst = role in weakest ? `; at the worst it is ${fixed(weakest[role])}` : "";
    return `Its ${role} score does not hold at every period${worst}.`;
  });
  return [...new Set(sentences)];
}

/**
 * @param {HeadEvidence} head
 * @param {OtherInput} other
 */
function otherInputSentence(head, other) {
  const roles = [...new Set([...other.roles, ...head.roles, mainRole(heads.indexOf(head))])].filter(isTelling);
  const scores = roles.map((role) => `${role} ${fixed(other.scores[role])}`).join(", ");
  const too = labelText(other) === labelText(head) ? " too" : "";
  return `On ${other.probe} its label is “${labelText(other)}”${too}${scores ? ` (${scores})` : ""}.`;
}

/** @param {HeadEvidence} head */
function evidenceSentences(head) {
  const { meaning } = roleStyle(head.label);
  const sentences = [`This head ${head.label === "fixed_offset" ? `has a ${labelText(head)}` : meaning}.`];
  if (head.rise) sentences.push(`Its score rose between steps ${plain(head.rise.begin)} and ${plain(head.rise.end)}.`);
  if (head.label === "mixed") sentences.push(`Its roles are ${head.roles.join(" and ")}.`);
  sentences.push(...doubtSentences(head), ...head.other_inputs.map((other) => otherInputSentence(head, other)));
  if (typeof head.copying === "number") {
    const doubt = head.copying > 0 || !head.roles.includes("induction") ? "" : " It does not copy what it finds.";
    sentences.push(`Its copying score is ${fixed(head.copying)}, where 1 is pure copying.${doubt}`);
  }
  if (head.sink_when_idle) {
    sentences.push(`It rests on the first token only while nothing repeats (${fixed(head.idle_sink)}).`);
  }
  if (head.ablated && analysis.evaluation) {
    const { loss, accuracy } = analysis.evaluation;
    const [before, after] = [fixed(accuracy), fixed(head.ablated.accuracy)];
    const effect = before === after ? `stays at ${before}` : `goes from ${before} to ${after}`;
    sentences.push(`Without it, the loss changes by ${signed(head.ablated.loss - loss)} and accuracy ${effect}.`);
  }
  return [...sentences, probeSentence(head)];
}

export function showEvidence() {
  const { stage, redraw } = addFigure(byId("reasons"), { id: "evidence", title: "The evidence" }, drawScores);
  const list = html("ul", { class: "note" });
  const showSentences = () =>
    list.replaceChildren(...evidenceSentences(heads[view.head]).map((sentence) => html("li", {}, sentence)));
  stage.after(list);
  watch(["head"], redraw);
  watch(["head"], showSentences);
  showSentences();
}
