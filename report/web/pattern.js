// Puts the page of bare patterns together.
import { byId } from "./dom.js";
import { addGrid } from "./grid.js";
import { showMatrix } from "./matrix.js";
import { heads } from "./model.js";
import { showPassage } from "./passage.js";
import { chooseSample, view, watch } from "./view.js";

/** A long text scrolls in its box. scrollIntoView would also move the notebook from under the pointer. */
function followQuery() {
  const chip = byId("passage").querySelector(`[data-position="${view.query}"]`);
  const stage = chip?.closest(".stage");
  if (!chip || !stage) return;
  const [inner, outer] = [chip.getBoundingClientRect(), stage.getBoundingClientRect()];
  const hidden = inner.bottom <= outer.top || inner.top >= outer.bottom;
  if (hidden) stage.scrollTop += inner.top - outer.top - outer.height / 2;
}

chooseSample(0);
showMatrix();
if (heads.length > 1) addGrid(byId("beside"), "Choose one by clicking, or with the arrow keys.");
showPassage(byId("beside"));
watch(["query"], followQuery);
queueMicrotask(followQuery); // once it is drawn
