// Steps through held-out rows: the answers on each, and a head's real pattern beside its rule's.
import { button, byId, html, svg } from "./dom.js";
import { addFigure, onArrows } from "./figure.js";
import { clamp, fixed, plain, tokenLabel } from "./format.js";
import { attentionAt, heatMap } from "./heatmap.js";
import { highlight, ink, muted, wash, wrongColor } from "./palette.js";
import { chooseRuleView, gallery, patternPair, ruledHeads, ruleView, ruleWatchers } from "./rule_model.js";
import { box, centered, drawing, rightAligned, strong, text, textWidth, upright } from "./shapes.js";

const pairColors = ["#0072b2", "#5d3a9b"];

/**
 * The row's tokens, and under each the token that should follow and the ones that are predicted.
 * @param {number} width
 */
function drawAnswers(width) {
  const row = gallery.rows[ruleView.row];
  const lines = [
    { name: "token", texts: row.tokens },
    { name: "right next", texts: row.answers },
    { name: "model", texts: row.predicted },
    { name: "by rules", texts: row.predicted_by_rules },
  ].filter(({ texts }) => texts.some((one) => one !== null));
  const [left, lineHeight] = [Math.max(...lines.map(({ name }) => textWidth(name))) + 10, 22];
  const bandHeight = lines.length * lineHeight + 12;
  const cells = svg("g", { ...centered, fill: ink });
  let [x, y] = [width, -bandHeight];
  row.tokens.forEach((_, position) => {
    const labels = lines.map(({ texts }) => tokenLabel(texts[position] || "", 16));
    const cellWidth = Math.max(...labels.map((label) => textWidth(label)), 12) + 10;
    if (x + cellWidth > width) {
      [x, y] = [left, y + bandHeight];
      lines.forEach(({ name }, i) => {
        cells.append(text(left - 8, y + (i + 0.5) * lineHeight, name, { ...rightAligned, fill: muted }));
      });
    }
    cells.append(box(x, y, cellWidth - 2, lineHeight, wash, { rx: 3 }));
    labels.forEach((label, i) => {
      const isWrong = i >= 2 && lines[i].texts[position] !== row.answers[position];
      const top = y + i * lineHeight;
      if (isWrong) cells.append(box(x, top, cellWidth - 2, lineHeight, highlight, { stroke: wrongColor }));
      const looks = isWrong ? { ...strong, fill: wrongColor, class: "wrong" } : {};
      if (label) cells.append(text(x + cellWidth / 2 - 1, top + lineHeight / 2, label, looks));
    });
    x += cellWidth;
  });
  return drawing(width, y + bandHeight - 10, cells);
}

/**
 * One pattern with its tokens. A dot marks each query that has an answer to give.
 * @param {Pattern} pattern
 * @param {{title: string, color: string, margin: number, side: number}} looks
 */
function patternPanel(pattern, { title, color, margin, side }) {
  const { tokens, answers } = gallery.rows[ruleView.row];
  const [top, cell] = [24, side / tokens.length];
  const stride = Math.ceil(7.5 / cell);
  const ticks = svg("g", { ...rightAligned, fill: ink, "font-size": clamp(cell * stride, 8, 12), class: "tokens" });
  const fitsAcross = (/** @type {string} */ label) => textWidth(label, 12) < cell - 2;
  tokens.forEach((token, i) => {
    const [along, label] = [(i + 0.5) * cell, tokenLabel(token, 10)];
    const dot = { cx: margin + side + 6, cy: top + along, r: Math.min(2, cell / 3) };
    if (answers[i] !== null) ticks.append(svg("circle", dot));
    if (i % stride !== 0) return;
    ticks.append(text(margin - 5, top + along, label));
    if (fitsAcross(label)) ticks.append(text(margin + along, top + side + 11, label, centered));
    else ticks.append(upright(margin + along, top + side + 5, label));
  });
  const name = text(margin, 9, title, { ...strong, fill: color, "font-size": 15, class: "name" });
  return svg("g", {}, name, heatMap(pattern, { x: margin, y: top, side, color }), ticks);
}

/** @param {number} width */
function drawPatternPair(width) {
  const { tokens } = gallery.rows[ruleView.row];
  const margin = Math.max(...tokens.map((token) => textWidth(tokenLabel(token, 10), 12))) + 10;
  const beside = width >= 560;
  const side = Math.min((beside ? width / 2 : width) - margin - 24, 520, 34 * tokens.length);
  const [across, down] = [margin + Math.max(side, 130) + 24, side + margin + 32];
  const titles = [`Head ${ruledHeads[ruleView.head].name}`, "Its rule"];
  const panels = patternPair().map((pattern, i) => {
    const panel = patternPanel(pattern, { title: titles[i], color: pairColors[i], margin, side });
    panel.setAttribute("transform", `translate(${beside ? i * across : 0} ${beside ? 0 : i * down})`);
    return panel;
  });
  return drawing(width, beside ? down : 2 * down, ...panels);
}

function rowName() {
  const row = gallery.rows[ruleView.row];
  const facts = [`Row ${ruleView.row + 1} of ${gallery.rows.length}`];
  if (row.length > row.tokens.length) facts.push(`cut to ${row.tokens.length} of its ${plain(row.length)} tokens`);
  if (row.answers.some((answer) => answer !== null)) facts.push(`the model is ${row.wrong ? "wrong" : "right"}`);
  if (row.predicted_by_rules.length > 0) facts.push(`the rules are ${row.wrong_by_rules ? "wrong" : "right"}`);
  return facts.join(" · ");
}

function pairSentence() {
  const { name, rule } = ruledHeads[ruleView.head];
  const [real, ruled] = patternPair();
  const { answers } = gallery.rows[ruleView.row];
  const queries = [...answers.keys()].filter((query) => answers[query] !== null);
  let shared = 0;
  for (const query of queries) {
    for (const key of answers.keys()) shared += Math.min(attentionAt(real, query, key), attentionAt(ruled, query, key));
  }
  const fit = queries.length > 0 ? ` At the dotted queries the two share ${fixed(shared / queries.length)}.` : "";
  return `The rule for head ${name} (${rule.verdict}): ${rule.text}.${fit}`;
}

/**
 * Goes round to the nearest row in that direction that is wanted.
 * @param {number} direction
 * @param {(row: GalleryRow) => boolean} isWanted
 */
function stepRows(direction, isWanted = () => true) {
  const count = gallery.rows.length;
  const order = gallery.rows.map((_, i) => (ruleView.row + direction * (i + 1) + count) % count);
  const row = order.find((index) => isWanted(gallery.rows[index]));
  if (row !== undefined) chooseRuleView({ row });
}

function rowControls() {
  /** @type {(id: string, label: string, isWanted: (row: GalleryRow) => boolean) => HTMLElement} */
  const seeker = (id, label, isWanted) =>
    button(label, () => stepRows(1, isWanted), { id, disabled: gallery.rows.some(isWanted) ? undefined : "" });
  return [
    button("Previous", () => stepRows(-1), { id: "previous-row" }),
    button("Next", () => stepRows(1), { id: "next-row" }),
    seeker("wrong-row", "Next that the model gets wrong", (row) => row.wrong),
    seeker("wrong-by-rules", "Next that the rules get wrong", (row) => row.wrong_by_rules),
  ];
}

export function showRuleRows() {
  if (gallery.rows.length === 0) return;
  const parent = byId("rule-rows");
  const name = html("span", { id: "row-name", "aria-live": "polite" });
  parent.append(html("div", { id: "row-controls" }, ...rowControls(), name));

  const answersNote =
    `The model makes a mistake on ${plain(gallery.wrong)} of ${plain(gallery.held_out)} held-out rows. ` +
    "Each prediction is made from the right tokens before it; “by rules” has every head replaced.";
  const aboutAnswers = { id: "rule-answers", title: "The row and its answers", note: answersNote };
  const answers = addFigure(parent, aboutAnswers, drawAnswers);
  const pairNote = "Queries run down and keys across. A dot marks a query that has an answer to give.";
  const aboutPair = { id: "rule-patterns", title: "The head beside its rule", note: pairNote };
  const pair = addFigure(parent, aboutPair, drawPatternPair);
  const sentence = html("p", { id: "rule-sentence" });
  pair.stage.before(sentence);
  pair.stage.setAttribute("role", "application");
  pair.stage.setAttribute("aria-label", "A head beside its rule. Left and right change the row, up and down the head.");
  onArrows(pair.stage, (across, down) => {
    if (across !== 0) stepRows(across);
    const head = clamp(ruleView.head + down, 0, ruledHeads.length - 1);
    if (down !== 0 && ruledHeads[head].picture >= 0) chooseRuleView({ head });
  });

  const describe = () => {
    name.textContent = rowName();
    sentence.textContent = pairSentence();
  };
  describe();
  ruleWatchers.push(describe, answers.redraw, pair.redraw);
}
