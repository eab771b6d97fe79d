// A titled drawing with export buttons. It is drawn anew for each width, so its text never shrinks.
import { button, html } from "./dom.js";
import { savePng, saveSvg } from "./save.js";

/**
 * @param {HTMLElement} parent
 * @param {{id: string, title: string, note?: string, controls?: Child[], savers?: Child[]}} about
 * @param {(width: number) => SVGSVGElement} draw
 * @returns {{stage: HTMLElement, redraw: () => void}} The stage holds the drawing and outlives it.
 */
export function addFigure(parent, about, draw) {
  const stage = html("div", { class: "stage", role: "img", "aria-label": about.title });
  const current = () => /** @type {SVGSVGElement} */ (stage.firstElementChild);
  /** @type {(format: string, save: typeof saveSvg) => HTMLElement} */
  const saver = (format, save) =>
    button(format, () => save(current(), about.id), { "aria-label": `Save “${about.title}” as ${format}` });

  const buttons = html("span", { class: "save" }, saver("SVG", saveSvg), saver("PNG", savePng));
  buttons.append(...(about.savers || []));
  const caption = html("figcaption", {}, html("h3", {}, about.title), ...(about.controls || []), buttons);
  const figure = html("figure", { id: about.id }, caption, stage);
  if (about.note) figure.append(html("p", { class: "note" }, about.note));
  parent.append(figure);

  let width = 0;
  const redraw = () => {
    if (width > 0) stage.replaceChildren(draw(width));
  };
  const fit = () => {
    if (stage.clientWidth === width) return;
    width = stage.clientWidth;
    redraw();
  };
  queueMicrotask(fit); // once its neighbours are in place
  new ResizeObserver(() => requestAnimationFrame(fit)).observe(stage);
  return { stage, redraw };
}

/**
 * Lets the arrow keys move something while the element has the focus.
 * @param {HTMLElement} element
 * @param {(across: number, down: number) => void} move
 */
export function onArrows(element, move) {
  const arrows = new Map([
    ["ArrowLeft", [-1, 0]],
    ["ArrowRight", [1, 0]],
    ["ArrowUp", [0, -1]],
    ["ArrowDown", [0, 1]],
  ]);
  element.tabIndex = 0;
  element.addEventListener("keydown", (event) => {
    const arrow = arrows.get(event.key);
    if (!arrow || event.altKey || event.ctrlKey || event.metaKey) return;
    event.preventDefault();
    move(arrow[0], arrow[1]);
  });
}
