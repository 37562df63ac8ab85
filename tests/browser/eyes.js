// A test's eyes: note whatever is drawn on a canvas. The page knows nothing of this.

globalThis.drawn = [];
const { fillRect } = CanvasRenderingContext2D.prototype;

CanvasRenderingContext2D.prototype.fillRect = function (...box) {
  fillRect.apply(this, box);
  if (this.canvas.dataset.picture) return;
  const keys = !document.querySelector(".guide").hidden;
  drawn.push({ text: "", at: performance.now(), keys });
};

for (const pen of ["fillText", "strokeText"]) {
  const write = CanvasRenderingContext2D.prototype[pen];
  CanvasRenderingContext2D.prototype[pen] = function (text, ...place) {
    write.call(this, text, ...place);
    if (this.canvas.dataset.picture) return;
    const stimulus = !["#c3c8d0", "#3a3f47"].includes(this.fillStyle);
    const { e, f } = this.getTransform(), { width, height } = this.canvas;
    const offset = [e - (width >> 1), f - (height >> 1)];
    Object.assign(drawn.at(-1), {
      text,
      color: this.fillStyle,
      font: this.font,
      stimulus,
      pen,
      offset,
    });
  };
}

globalThis.until = async (found) => {
  for (const limit = Date.now() + 60_000; !found();) {
    if (Date.now() > limit) throw new Error(`Still at ${document.body.dataset.showing}: ${found}`);
    await new Promise((resolve) => setTimeout(resolve, 8));
  }
  return found();
};

/** The stimulus that is up and has not been seen yet; false once the trials have stopped. */
globalThis.nextStimulus = async () => {
  const isNew = () => drawn.at(-1)?.stimulus && !drawn.at(-1).seen;
  await until(() => isNew() || document.body.dataset.showing !== "stage");
  return document.body.dataset.showing === "stage" && Object.assign(drawn.at(-1), { seen: true });
};
