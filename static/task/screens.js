// Show one of the page's screens, fill in its slots, and wait for what the person does there.

import { find, findAll, listening, running } from "./page.js";

const PATIENCE_MS = 400;

/** @param {string} name */
export function hasScreen(name) {
  return findAll("[data-screen]").some((screen) => screen.dataset.screen === name);
}

/** @param {string} name */
export function show(name) {
  const shown = find(`[data-screen="${name}"]`);
  if (running.signal.aborted) return shown;
  for (const screen of findAll("[data-screen]")) screen.hidden = screen !== shown;
  document.body.dataset.showing = name;
  focusScreen();
  scrollTo(0, 0);
  return shown;
}

/** Take the focus from a button at the foot, which the space bar would otherwise press again. */
export function focusScreen() {
  find("[data-screen]:not([hidden]) h1")?.focus({ preventScroll: true });
}

/**
 * Stop everything, and leave one screen up until the page is loaded again.
 * @param {string} name
 */
export function stopAt(name) {
  show(name);
  running.abort();
}

/** @param {Record<string, string | number>} values */
export function fill(values) {
  for (const [name, value] of Object.entries(values)) {
    for (const slot of findAll(`[data-fill="${name}"]`)) slot.textContent = String(value);
  }
}

/**
 * @param {string} condition
 * @param {boolean} holds
 */
export function reveal(condition, holds) {
  for (const element of findAll(`[data-when="${condition}"]`)) element.hidden = !holds;
}

/**
 * Show a screen until one of its buttons is pressed. The space bar presses "start".
 * @param {string} name
 * @returns {Promise<string>} the button's value
 */
export function choose(name) {
  const screen = show(name);
  const { signal, end } = listening();
  return new Promise((resolve) => {
    for (const button of screen.querySelectorAll("button")) {
      button.addEventListener("click", () => resolve(button.value), { signal });
    }
    if (!find('[value="start"]', screen)) return;
    addEventListener("keydown", (event) => {
      const onAControl = event.target instanceof Element && event.target.closest("button, dialog");
      if (event.code !== "Space" || onAControl) return;
      event.preventDefault();
      if (!event.repeat) resolve("start");
    }, { signal });
  }).finally(end);
}

/**
 * Wait for the server, and say so if that takes long enough to notice.
 * @template T
 * @param {Promise<T>} work
 */
export function patiently(work) {
  const timer = setTimeout(() => show("waiting"), PATIENCE_MS);
  return work.finally(() => clearTimeout(timer));
}

/**
 * @param {number} part the current one; past the last when all are done
 * @param {number} share how much of it is done
 */
export function showProgress(part, share) {
  for (const list of findAll(".progress")) {
    findAll("li", list).forEach((step, place) => {
      step.style.setProperty("--done", `${place === part ? 100 * share : 100 * +(place < part)}%`);
      if (place === part) step.setAttribute("aria-current", "step");
      else step.removeAttribute("aria-current");
    });
  }
}
