// Draw a word with its cues, or a message, on a canvas: for the task and for examples of it.

/**
 * @typedef {object} Picture
 * @property {string} text
 * @property {string} color
 * @property {boolean} [stimulus] whether it is a word to respond to, and not a message
 * @property {boolean} [bold] for a message
 * @property {Record<string, string>} [cues] each cue's level
 */

/**
 * @typedef {object} Style the parts of the API's Setup that bear on a picture
 * @property {string} background
 * @property {string} font
 * @property {number} font_px
 * @property {{word: string}[]} colors
 * @property {Record<string, string[]>} cues each cue's levels
 */

const MESSAGE_SCALE = 0.6;
const FRAME_COLOR = "#80858d"; // mid-grey, which is like no ink
const SERIF = "Georgia, 'Times New Roman', serif";
const MONOSPACE = "'Courier New', Courier, monospace";
// Lengths are in font sizes.
const FRAME_STROKE = 0.08;
const OUTLINE_STROKE = 0.055;
/** @type {Record<string, [number, number]>} */
const OFFSETS = { left: [-2.5, 0], right: [2.5, 0], above: [0, -1.5], below: [0, 1.5] };

/** @type {Record<string, (path: Path2D, x: number, y: number) => void>} from the words' half size */
const FRAMES = {
  box: (path, x, y) => path.rect(-x, -y, 2 * x, 2 * y),
  oval: (path, x, y) => path.ellipse(0, 0, 1.15 * x, 1.6 * y, 0, 0, 2 * Math.PI),
  diamond(path, x, y) {
    addLine(path, [-1.35 * x, 0], [0, -2.3 * y], [1.35 * x, 0], [0, 2.3 * y]);
    path.closePath();
  },
  brackets(path, x, y) {
    for (const side of [-1, 1]) {
      const tip = side * (x - y / 2);
      addLine(path, [tip, -y], [side * x, -y], [side * x, y], [tip, y]);
    }
  },
  underline: (path, x, y) => addLine(path, [-x, 0.8 * y], [x, 0.8 * y]),
};
const WIDEST_FRAME = 1.35, TALLEST_FRAME = 2.3;

/**
 * @param {CanvasRenderingContext2D} context
 * @param {Style} style
 * @param {Picture} picture
 * @param {number} zoom canvas pixels to a CSS pixel
 */
export function draw(context, style, { text, color, stimulus, bold, cues }, zoom) {
  const { width, height } = context.canvas;
  context.resetTransform();
  context.fillStyle = style.background;
  context.fillRect(0, 0, width, height);
  if (!text) return;
  context.translate(width >> 1, height >> 1);
  context.textAlign = "center";
  context.textBaseline = "middle";
  context.lineJoin = "round";
  context.direction = /^\+\d/.test(text) ? "ltr" : "inherit";
  const size = Math.round(style.font_px * (stimulus ? 1 : MESSAGE_SCALE) * zoom);
  if (cues) placeAndFrame(context, style, cues, size);
  const lettered = setFont(context, style, cues?.font, size, text, stimulus || bold);
  context.fillStyle = context.strokeStyle = color;
  context.lineWidth = OUTLINE_STROKE * size;
  context[cues?.font === "outline" ? "strokeText" : "fillText"](lettered, 0, 0, 0.95 * width);
}

/**
 * Paint each `<canvas data-picture>`, in the style that an element around it gives.
 * @param {ParentNode} within
 */
export function drawExamples(within) {
  for (const canvas of within.querySelectorAll("canvas")) {
    if (!canvas.dataset.picture) continue;
    const style = JSON.parse(canvas.closest("[data-style]")?.getAttribute("data-style") ?? "");
    const context = /** @type {CanvasRenderingContext2D} */ (canvas.getContext("2d"));
    draw(context, style, JSON.parse(canvas.dataset.picture), canvas.height / 3 / style.font_px);
  }
}

/**
 * Every word gets the same frame and the same places, so that neither says what the word is.
 * In a small window the whole design shrinks alike.
 * @param {CanvasRenderingContext2D} context
 * @param {Style} style
 * @param {Record<string, string>} cues
 * @param {number} size
 */
function placeAndFrame(context, style, cues, size) {
  const widths = (style.cues.font ?? ["plain"]).flatMap((font) =>
    style.colors.map(({ word }) =>
      context.measureText(setFont(context, style, font, size, word, true)).width
    )
  );
  const x = Math.max(...widths) / 2 + 0.35 * size, y = 0.8 * size;
  const reach = (/** @type {0 | 1} */ axis) =>
    size *
    Math.max(0, ...(style.cues.position ?? []).map((at) => Math.abs(OFFSETS[at]?.[axis] ?? 0)));
  const across = reach(0) + x * (style.cues.frame ? WIDEST_FRAME : 1) + 0.2 * size;
  const down = reach(1) + y * (style.cues.frame ? TALLEST_FRAME : 1) + 0.2 * size;
  const fit = Math.min(1, context.canvas.width / 2 / across, context.canvas.height / 2 / down);
  const [right, below] = OFFSETS[cues.position] ?? [0, 0];
  context.scale(fit, fit);
  context.translate(Math.round(right * size), Math.round(below * size));
  if (!FRAMES[cues.frame]) return;
  const path = new Path2D();
  FRAMES[cues.frame](path, x, y);
  context.strokeStyle = FRAME_COLOR;
  context.lineWidth = FRAME_STROKE * size;
  context.stroke(path);
}

/**
 * @param {CanvasRenderingContext2D} context
 * @param {Style} style
 * @param {string | undefined} level of the font cue
 * @param {number} size
 * @param {string} text
 * @param {boolean | undefined} bold
 * @returns {string} the text as that font writes it
 */
function setFont(context, style, level, size, text, bold) {
  // Every level is bold, since a colour is harder to name in thin strokes.
  const weight = `${level === "italic" ? "italic " : ""}${bold ? "bold" : "normal"}`;
  const family = { italic: SERIF, serif: SERIF, spaced: MONOSPACE }[level ?? ""] ?? style.font;
  // A canvas ignores a font that it cannot parse, and would keep the last size.
  context.font = `${weight} ${size}px sans-serif`;
  context.font = `${weight} ${size}px ${family}`;
  return level === "spaced" ? text.match(/\P{M}\p{M}*/gu)?.join(" ") ?? text : text;
}

/**
 * @param {Path2D} path
 * @param {[number, number]} first
 * @param {[number, number][]} others
 */
function addLine(path, first, ...others) {
  path.moveTo(...first);
  for (const point of others) path.lineTo(...point);
}
