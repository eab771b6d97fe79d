// The rules and the rows that they are shown on, and which of them the reader has chosen.
import { analysis, headNames, heads, report } from "./model.js";
import { verdictColors } from "./palette.js";

export const ruleAccount = analysis.rules;
export const { gallery, rules_lead: rulesLead } = report;

/** Every head that has a rule: the explained ones first, then those that are needed, then the pictured. */
export const ruledHeads = heads
  .flatMap(({ rule }, index) =>
    rule ? [{ name: headNames[index], rule, picture: gallery.heads.indexOf(headNames[index]) }] : [],
  )
  .sort((a, b) => {
    const order = [...verdictColors.keys()];
    const byVerdict = order.indexOf(a.rule.verdict) - order.indexOf(b.rule.verdict);
    return byVerdict || Number(a.picture < 0) - Number(b.picture < 0);
  });

/** Indices into ruledHeads and gallery.rows. */
export const ruleView = { head: ruledHeads.findIndex(({ picture }) => picture >= 0), row: 0 };

/** @type {(() => void)[]} */
export const ruleWatchers = [];

/** @param {Partial<typeof ruleView>} changes */
export function chooseRuleView(changes) {
  Object.assign(ruleView, changes);
  for (const react of ruleWatchers) react();
}

/**
 * The chosen head's real pattern on the chosen row, and its rule's.
 * @returns {Pattern[]}
 */
export function patternPair() {
  const row = gallery.rows[ruleView.row];
  const size = row.tokens.length;
  const bytes = atob(row.levels);
  return [0, 1].map((side) => {
    const start = (2 * ruledHeads[ruleView.head].picture + side) * size * size;
    return { size, levels: Uint8Array.from({ length: size * size }, (_, i) => bytes.charCodeAt(start + i)) };
  });
}
