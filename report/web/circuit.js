// Puts the page of a circuit of edges together.
import { byId } from "./dom.js";
import { showGraph } from "./graph.js";
import { showSettings } from "./settings.js";

showGraph(byId("edges"));
showSettings();
