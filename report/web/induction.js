// The induction circuit as a diagram, and what is left of the accuracy without each of its stages.
import { byId, reveal, svg } from "./dom.js";
import { addFigure } from "./figure.js";
import { clamp, fixed, shortened } from "./format.js";
import { heatMap } from "./heatmap.js";
import { analysis, headNames, patternOf, samples } from "./model.js";
import { ink, roleStyle, wash } from "./palette.js";
import { box, centered, drawing, haloed, rightAligned, strong, text, textWidth } from "./shapes.js";

const labelRoom = 26;

/** @typedef {{name: string, role: string, x: number, y: number}} CircuitNode */

/**
 * @param {CircuitNode} node
 * @param {number} side
 * @param {number} labelY
 */
function circuitNode({ name, role, x, y }, side, labelY) {
  const { color } = roleStyle(role);
  const sample = samples[samples.length - 1]; // the repeated tokens
  const pattern = sample ? patternOf(sample, sample.frames.length - 1, headNames.indexOf(name)) : null;
  const left = x - side / 2;
  return svg(
    "g",
    { class: "node", "font-size": clamp(side / 4.5, 9, 14) },
    box(left - 3, y - 3, side + 6, side + 6, "white", { rx: 4, stroke: color, "stroke-width": 1.5 }),
    heatMap(pattern, { x: left, y, side, color }),
    text(left + side - 1, y + 8, name, { ...rightAligned, ...strong }),
    text(x, labelY, shortened(role, Math.max(side / 4.5, 4)), { ...centered, ...strong, fill: color }),
  );
}

/**
 * @param {CircuitLink} link
 * @param {{x1: number, y1: number, x2: number, y2: number, color: string}} course
 */
function circuitArrow(link, { x1, y1, x2, y2, color }) {
  const [middle, tip] = [(y1 + y2) / 2, y2 - 9];
  const stroke = { stroke: color, "stroke-width": 1 + 3.5 * clamp(link.effect, 0, 1), "stroke-opacity": 0.6 };
  const dash = { "stroke-dasharray": link.input === "key" ? "none" : "6 4" };
  const words = `${link.from} → ${link.to} through its ${link.input}`;
  return svg(
    "g",
    { class: "link" },
    svg("title", {}, `${words}: effect ${fixed(link.effect)}, composition ${fixed(link.composition)}`),
    svg("path", { d: `M${x1},${y1}C${x1},${middle} ${x2},${middle} ${x2},${tip}`, fill: "none", ...stroke, ...dash }),
    svg("path", { d: `M${x2 - 6},${tip}h12l-6,9z`, fill: color }),
  );
}

/**
 * @param {number} width
 * @param {Circuit} circuit
 */
function drawCircuit(width, { stages, links }) {
  const members = stages.flatMap(({ role, heads }) => heads.map((name) => ({ name, role })));
  const rows = [members.filter(({ role }) => role !== "induction"), members.filter(({ role }) => role === "induction")];
  const pitch = Math.min(width / Math.max(rows[0].length, rows[1].length), 150);
  const side = clamp(Math.floor(pitch - 14), 12, 92);
  const tops = [26, rows[0].length > 0 ? 26 + side + 110 : 4];
  const [senders, receivers] = rows.map((row, r) =>
    row.map((member, i) => ({ ...member, x: width / 2 + (i - (row.length - 1) / 2) * pitch, y: tops[r] })),
  );

  const root = drawing(width, tops[1] + side + 26);
  const labels = svg("g", { ...centered, ...haloed, fill: ink, "font-size": 12 });
  for (const receiver of receivers) {
    const incoming = senders.flatMap((sender) =>
      links
        .filter(({ from, to }) => from === sender.name && to === receiver.name)
        .map((link) => ({ link, sender })),
    );
    incoming.forEach(({ link, sender }, i) => {
      const x2 = receiver.x + ((i + 0.5) / incoming.length - 0.5) * side;
      const [y1, y2] = [sender.y + side + 3, receiver.y - 4];
      root.append(circuitArrow(link, { x1: sender.x, y1, x2, y2, color: roleStyle(sender.role).color }));
      if (side / incoming.length >= labelRoom) labels.append(text(x2, y2 - 20, fixed(link.effect)));
    });
  }
  root.append(labels, ...senders.map((node) => circuitNode(node, side, 10)));
  root.append(...receivers.map((node) => circuitNode(node, side, node.y + side + 16)));
  return root;
}

/**
 * @param {number} width
 * @param {Circuit} circuit
 */
function drawStageEffects(width, circuit) {
  const length = width - 52;
  const bars = [{ words: "the whole model", color: ink, accuracy: circuit.accuracy, loss: circuit.loss }];
  for (const { role, heads, accuracy_without: accuracy, loss_without: loss } of circuit.stages) {
    const listed = `without ${heads.join(", ")} (${role})`;
    const fits = heads.length === 1 || textWidth(`${listed}  loss 00.00`, 14) < length;
    bars.push({ words: fits ? listed : `without ${role} heads`, color: roleStyle(role).color, accuracy, loss });
  }
  const root = drawing(width, bars.length * 66);
  bars.forEach(({ words, color, accuracy, loss }, row) => {
    const y = 26 + row * 66;
    root.append(
      text(0, y - 13, words, { fill: ink, "font-size": 14 }),
      text(length, y - 13, `loss ${fixed(loss)}`, rightAligned),
      box(0, y, length, 26, wash),
      box(0, y, length * accuracy, 26, color),
      text(width, y + 13, fixed(accuracy), { ...rightAligned, ...strong, "font-size": 18 }),
    );
  });
  return root;
}

export function showCircuit() {
  const { circuit } = analysis;
  if (!circuit || circuit.stages.length === 0) return;
  reveal("causes");
  const parent = reveal("circuit-figures");
  const linked = circuit.links.length > 0; // and then its sentence opens the page already
  if (!linked) byId("circuit-sentence").textContent = `${circuit.sentence}.`;
  const note =
    "A solid arrow enters a head's keys, and a dashed one its queries. Its width, and its number where there " +
    "is room, tell how much of that head's induction score rests on the path.";
  const diagram = { id: "circuit", title: "The circuit", note: linked ? note : "" };
  addFigure(parent, diagram, (width) => drawCircuit(width, circuit));
  const about = { id: "stage-effects", title: "Accuracy on repeated tokens" };
  addFigure(parent, about, (width) => drawStageEffects(width, circuit));
}
