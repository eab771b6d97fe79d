// The step slider, its play button and the choice of input.
import { byId, chooser } from "./dom.js";
import { plain } from "./format.js";
import { samples } from "./model.js";
import { choose, chooseSample, shownStep, view, watch } from "./view.js";

const frameMilliseconds = 350;

export function showPlayer() {
  const slider = /** @type {HTMLInputElement} */ (byId("step"));
  const play = byId("play");
  const lastFrame = () => samples[view.sample].frames.length - 1;
  let timer = 0;

  const pause = () => {
    clearInterval(timer);
    timer = 0;
    play.textContent = "Play";
  };
  const advance = () => {
    choose({ frame: view.frame + 1 });
    if (view.frame === lastFrame()) pause();
  };
  const start = () => {
    if (view.frame === lastFrame()) choose({ frame: 0 });
    timer = setInterval(advance, frameMilliseconds);
    play.textContent = "Pause";
  };
  const showPosition = () => {
    const words = `step ${plain(shownStep())}`;
    byId("timeline").hidden = lastFrame() === 0;
    byId("step-name").textContent = words;
    slider.max = String(lastFrame());
    slider.value = String(view.frame);
    slider.setAttribute("aria-valuetext", words);
  };

  play.addEventListener("click", () => (timer ? pause() : start()));
  slider.addEventListener("input", () => {
    pause();
    choose({ frame: slider.valueAsNumber });
  });
  /** @param {number} sample */
  const changeSample = (sample) => {
    pause();
    chooseSample(sample);
  };
  const names = samples.map(({ name }) => name);
  byId("player").append(names.length > 1 ? chooser("sample", "Input:", names, changeSample) : `Input: ${names[0]}`);
  watch(["sample", "frame"], showPosition);
  showPosition();
}
