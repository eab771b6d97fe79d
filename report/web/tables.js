// The ablation table, and the table of grammatical relations.
import { html, reveal, table } from "./dom.js";
import { fixed, plain, signed } from "./format.js";
import { analysis, headNames, heads, labelText } from "./model.js";
import { headButton } from "./overview.js";
import { isTelling, roleStyle } from "./palette.js";

/** @param {number} head */
function labelCell(head) {
  /** @param {HeadEvidence | OtherInput} one */
  const name = (one) =>
    html(isTelling(one.label) ? "strong" : "span", { style: `color: ${roleStyle(one.label).color}` }, labelText(one));
  const others = heads[head].other_inputs
    .filter((other) => labelText(other) !== labelText(heads[head]))
    .filter((other) => isTelling(other.label) || isTelling(heads[head].label));
  return html("span", {}, name(heads[head]), ...others.map((one) => html("small", {}, name(one), ` on ${one.probe}`)));
}

/**
 * @param {string} words
 * @param {number} share
 * @param {number} head
 */
function barCell(words, share, head) {
  const style = `--share: ${Math.max(share, 0)}; --role: ${roleStyle(heads[head].label).color}`;
  return html("span", { class: "bar", style }, words);
}

export function showAblations() {
  if (!analysis.evaluation) return;
  const { loss, accuracy } = analysis.evaluation;
  const effects = heads.flatMap(({ ablated }, head) => (ablated ? [{ head, ...ablated }] : []));
  if (effects.length === 0) return;
  effects.sort((a, b) => b.loss - a.loss);
  const largest = Math.max(effects[0].loss - loss, 1e-3);
  const rows = effects.map(({ head, ...without }) => [
    headButton(head),
    labelCell(head),
    barCell(signed(without.loss - loss, 3), (without.loss - loss) / largest, head),
    fixed(without.loss, 3),
    fixed(without.accuracy),
  ]);
  const note =
    `Each head's output is replaced in turn by ${analysis.ablation === "zero" ? "zero" : "its mean"}, on ` +
    `${analysis.measured_on}. The whole model has loss ${fixed(loss, 3)} and accuracy ${fixed(accuracy)}. ` +
    "Heads that back each other up matter little one at a time.";
  reveal("causes");
  reveal("ablations").append(
    html("p", { class: "note" }, note),
    table("Ablations", ["Head", "Label", "Change in loss", "Loss", "Accuracy"], rows),
  );
}

export function showRelations() {
  /** @param {Relation} relation */
  const lead = (relation) => relation.best_accuracy - relation.baseline;
  const relations = [...(analysis.relations || [])].sort((a, b) => lead(b) - lead(a));
  const rows = relations.map((relation) => {
    const head = headNames.indexOf(relation.best_head);
    return [
      relation.relation,
      relation.query === "predictor" ? "the word before" : "the later word",
      headButton(head),
      fixed(relation.best_accuracy),
      `${fixed(relation.baseline)} (${relation.offset} back)`,
      barCell(signed(lead(relation)), lead(relation), head),
      `${plain(relation.scored_pairs)} of ${plain(relation.pairs)}`,
    ];
  });
  const headings = ["Relation", "Asked from", "Best head", "Its accuracy", "Best fixed offset", "Lead", "Pairs scored"];
  const note = "The best head is chosen on one half of the sentences, and scored on the other.";
  if (rows.length > 0) reveal("syntax").append(html("p", { class: "note" }, note), table("Relations", headings, rows));
}
