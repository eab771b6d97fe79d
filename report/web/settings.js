// The model's and the run's settings, and the parts that were left out.
import { byId, html, reveal } from "./dom.js";
import { analysis, report } from "./model.js";

export function showSettings() {
  for (const { name, text } of report.settings) {
    byId("settings").append(html("div", {}, html("dt", {}, name), html("dd", {}, text)));
  }
  for (const sentence of analysis.skipped) reveal("skipped").append(html("li", {}, sentence));
}
