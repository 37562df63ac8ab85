// What a trial shows. Words go on a canvas, where nothing translates or recolours them.

import { keyFor, labelOf, light } from "./keys.js";
import { find, page } from "./page.js";
import { draw } from "./picture.js";
import { show } from "./screens.js";

/** @import { Setup, Stimulus } from "./messages.js" */
/** @import { Picture } from "./picture.js" */

const canvas = /** @type {HTMLCanvasElement} */ (find("[data-screen=stage] canvas"));
const context = /** @type {CanvasRenderingContext2D} */ (canvas.getContext("2d"));
const guide = find(".guide");

export class Stage {
  /** @type {Picture} */
  #shown = { text: "", color: page.foreground };

  /** @param {Setup} setup */
  constructor(setup) {
    this.setup = setup;
    this.colors = Object.fromEntries(setup.colors.map((color) => [color.name, color]));
    addEventListener("resize", () => this.#fit());
  }

  open() {
    this.blank(false);
    show("stage");
    this.#fit();
  }

  /**
   * @param {Stimulus} trial
   * @param {boolean} withKeys
   */
  stimulus({ word, ink, cues }, withKeys) {
    const text = word === null ? page.texts.training_stimulus : this.colors[word].word;
    this.#show({ text, color: this.colors[ink].ink, stimulus: true, cues }, withKeys);
  }

  /**
   * @param {number} stake
   * @param {boolean} earned
   */
  points(stake, earned) {
    this.#show({ text: earned ? `+${stake}` : `${stake}`, color: page.foreground, bold: earned });
  }

  /** @param {string} color */
  rightKey(color) {
    const code = keyFor(this.setup, color);
    this.message(page.texts.training_wrong.replaceAll("{key}", () => labelOf(code)), true);
    light(guide, code);
  }

  /**
   * @param {string} text
   * @param {boolean} withKeys
   */
  message(text, withKeys) {
    this.#show({ text, color: page.foreground }, withKeys);
  }

  /** @param {boolean} withKeys */
  blank(withKeys) {
    this.message("", withKeys);
  }

  /**
   * @param {Picture} picture
   * @param {boolean} withKeys
   */
  #show(picture, withKeys = false) {
    this.#shown = picture;
    guide.hidden = !withKeys;
    light(guide, null);
    draw(context, this.setup, picture, devicePixelRatio);
  }

  /** One canvas pixel to each of the device's, so that the ink is not blurred into the ground. */
  #fit() {
    canvas.width = Math.round(innerWidth * devicePixelRatio);
    canvas.height = Math.round(innerHeight * devicePixelRatio);
    draw(context, this.setup, this.#shown, devicePixelRatio);
  }
}
