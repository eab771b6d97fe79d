// The roles that were found.
import { button, byId, html } from "./dom.js";
import { fixed, plain } from "./format.js";
import { finalScore, foundRoles, headNames, heads } from "./model.js";
import { roleStyle } from "./palette.js";
import { chooseHead } from "./view.js";

const maxListedHeads = 6;

/**
 * A head's name, which opens it.
 * @param {number} head
 */
export function headButton(head) {
  const open = () => {
    chooseHead(head);
    byId("chosen").focus({ preventScroll: true });
    byId("chosen").scrollIntoView({ block: "nearest" });
  };
  return button(headNames[head], open, { class: "head", "aria-label": `Show head ${headNames[head]}` });
}

/** @param {{role: string, holders: number[]}} found */
function roleCard({ role, holders }) {
  const { color, meaning } = roleStyle(role);
  const best = heads[holders[0]];
  const facts = [`Best score ${fixed(finalScore(holders[0], role))}`];
  facts.push(`${role === "syntactic" ? "fixed offset" : "chance"} ${fixed(best.chance[role])}`);
  if (role === "fixed_offset") facts.push(`${best.offset} back`);

  const listed = holders.length > maxListedHeads ? holders.slice(0, maxListedHeads - 2) : holders;
  const names = html("span", {}, ...listed.map(headButton));
  if (listed !== holders) names.append(`and ${holders.length - listed.length} more`);
  const title = html("div", {}, html("strong", {}, role), names);
  const text = html("p", {}, `${meaning[0].toUpperCase()}${meaning.slice(1)}.`, html("br"), `${facts.join(", ")}.`);
  const { rise } = best;
  if (rise) text.append(html("br"), `It rose between steps ${plain(rise.begin)} and ${plain(rise.end)}.`);
  return html("li", { style: `--role: ${color}` }, title, text);
}

export function showOverview() {
  byId("roles").append(...foundRoles.map(roleCard));
}
