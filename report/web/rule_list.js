// Each head's rule in a sentence, with what its test showed.
import { button, byId, html, reveal, table } from "./dom.js";
import { fixed } from "./format.js";
import { verdictColor } from "./palette.js";
import { chooseRuleView, ruleAccount, ruledHeads, rulesLead, ruleView, ruleWatchers } from "./rule_model.js";

/** @param {number} index */
function ruleHeadCell(index) {
  const { name, picture } = ruledHeads[index];
  if (picture < 0) return name;
  const open = () => {
    chooseRuleView({ head: index });
    byId("rule-patterns").scrollIntoView({ block: "nearest" });
  };
  const element = button(name, open, { class: "head", "aria-label": `Compare head ${name} with its rule` });
  const mark = () => element.setAttribute("aria-pressed", String(ruleView.head === index));
  ruleWatchers.push(mark);
  mark();
  return element;
}

/** @param {HeadRule} rule */
function ruleTextCell({ text, without_others: alone }) {
  if (!alone) return text;
  const evidence =
    `With the rest of its layer ablated: ${fixed(alone.accuracy)} as it is, ${fixed(alone.accuracy_with_rules)} by ` +
    `its rule, ${fixed(alone.accuracy_with_uniform)} uniform and ${fixed(alone.accuracy_ablated)} ablated.`;
  return html("span", {}, text, html("br"), html("span", { class: "note" }, evidence));
}

export function showRules() {
  if (!ruleAccount || ruledHeads.length === 0) return;
  reveal("rules");
  if (rulesLead) byId("roles").before(byId("rules"));
  byId("rules-summary").textContent = ruleAccount.summary;
  const rows = ruledHeads.map(({ rule }, index) => [
    ruleHeadCell(index),
    html("strong", { style: `color: ${verdictColor(rule.verdict)}` }, rule.verdict),
    ruleTextCell(rule),
    ...[rule.fit, rule.accuracy_with_rules, rule.accuracy_with_uniform, rule.accuracy_ablated].map((x) => fixed(x)),
  ]);
  const note =
    `Rules are found on half of ${ruleAccount.measured_on}, and measured on the other half. Fit is the attention ` +
    "that a head shares with its rule. The last three columns give the accuracy with that one head changed" +
    `${ruleAccount.accuracy === null ? "" : `, against ${fixed(ruleAccount.accuracy)} as trained`}.`;
  byId("rule-list").append(
    table("Rules", ["Head", "Verdict", "Attends to", "Fit", "By its rule", "Uniform", "Ablated"], rows),
    html("p", { class: "note" }, note),
  );
}
