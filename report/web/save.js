// Saves a drawing as a file, without what only serves the pointer (the class "transient").
import { html } from "./dom.js";
import { box } from "./shapes.js";

const pngZoom = 3;
const margin = 8;

/** @param {SVGSVGElement} root */
function standalone(root) {
  const copy = /** @type {SVGSVGElement} */ (root.cloneNode(true));
  copy.querySelectorAll(".transient").forEach((element) => element.remove());
  const width = root.viewBox.baseVal.width + 2 * margin;
  const height = root.viewBox.baseVal.height + 2 * margin;
  copy.setAttribute("viewBox", `${-margin} ${-margin} ${width} ${height}`);
  copy.setAttribute("width", String(width));
  copy.setAttribute("height", String(height));
  copy.prepend(box(-margin, -margin, width, height, "white"));
  const notXml = /[^\t\n\r -\ufffd]/g;
  const source = new XMLSerializer().serializeToString(copy).replace(notXml, "\ufffd");
  return new Blob([source], { type: "image/svg+xml" });
}

/**
 * @param {Blob} contents
 * @param {string} name
 */
export function download(contents, name) {
  const href = URL.createObjectURL(contents);
  html("a", { href, download: name }).click();
  setTimeout(() => URL.revokeObjectURL(href), 60000);
}

/**
 * @param {SVGSVGElement} root
 * @param {string} name
 */
export function saveSvg(root, name) {
  download(standalone(root), `${name}.svg`);
}

/**
 * @param {SVGSVGElement} root
 * @param {string} name
 */
export async function savePng(root, name) {
  const image = html("img", { src: URL.createObjectURL(standalone(root)) });
  await image.decode();
  const canvas = html("canvas", { width: image.width * pngZoom, height: image.height * pngZoom });
  const context = /** @type {CanvasRenderingContext2D} */ (canvas.getContext("2d"));
  context.drawImage(image, 0, 0, canvas.width, canvas.height);
  URL.revokeObjectURL(image.src);
  canvas.toBlob((contents) => contents && download(contents, `${name}.png`));
}
