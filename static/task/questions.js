// Every form of questions: the screening, the quiz, the demographics and a study's questionnaires.
// Mistakes are told in the study's own texts, since a browser's own come in its language.

import { parseNumber } from "./formats.js";
import { find, findAll } from "./page.js";
import { show } from "./screens.js";
import { read, write } from "./storage.js";

/** @typedef {Record<string, string | number>} Answers by item; one that was skipped is absent */

/**
 * Show a screen until its form is sent with answers that fit.
 * @param {string} name
 * @param {string} [draft] the name under which what is typed outlives a reload
 * @returns {Promise<Answers>}
 */
export function ask(name, draft) {
  const form = /** @type {HTMLFormElement} */ (find("form", show(name)));
  const items = findAll("[data-item]", form);
  form.reset();
  if (draft) restore(items, read(draft) ?? {});
  form.oninput = () => {
    if (draft) write(draft, Object.fromEntries(items.map((at) => [at.dataset.item, typedIn(at)])));
    for (const item of items) if (!mistakeIn(item)) markMistake(item, null);
  };
  // Enter would send the form for good, with every optional question after this one skipped.
  form.onkeydown = (event) => {
    const { key, target } = event;
    if (key !== "Enter" || !(target instanceof HTMLInputElement)) return;
    const later = items.slice(items.findIndex((item) => item.contains(target)) + 1);
    if (later.every((item) => typedIn(item) || "needed" in item.dataset)) return;
    event.preventDefault();
    focusOn(later[0]);
  };
  return new Promise((resolve) => {
    // This stays on, since a second click must not load another page.
    form.onsubmit = (event) => {
      event.preventDefault();
      for (const item of items) markMistake(item, mistakeIn(item));
      const wrong = items.find(mistakeIn);
      if (wrong) return focusOn(wrong);
      const answered = items.filter(typedIn);
      resolve(Object.fromEntries(answered.map((item) => [item.dataset.item, answerTo(item)])));
    };
  });
}

/** @param {HTMLElement} item */
function controlsOf(item) {
  return /** @type {HTMLInputElement[]} */ (findAll("input, textarea", item));
}

/** @param {HTMLElement} item */
function focusOn(item) {
  const controls = controlsOf(item);
  (controls.find((control) => control.checked) ?? controls[0]).focus();
  item.scrollIntoView({ block: "center" });
}

/** @param {HTMLElement} item */
function typedIn(item) {
  const given = controlsOf(item).find((control) => control.type !== "radio" || control.checked);
  // The server takes no half of a character, which a cut-off paste can leave.
  return given?.value.replace(/\p{Surrogate}/gu, "").trim() ?? "";
}

/** @param {HTMLElement} item */
function answerTo(item) {
  const typed = typedIn(item);
  if (item.dataset.kind === "number") return parseNumber(typed);
  return item.dataset.kind === "rating" ? Number(typed) : typed;
}

/**
 * @param {HTMLElement} item
 * @returns {"needed" | "number" | null}
 */
function mistakeIn(item) {
  const { kind, needed, least, most, whole } = item.dataset;
  if (!typedIn(item)) return needed === undefined ? null : "needed";
  if (kind !== "number") return null;
  const value = Number(answerTo(item)), inRange = value >= Number(least) && value <= Number(most);
  return inRange && (whole === undefined || Number.isInteger(value)) ? null : "number";
}

/**
 * @param {HTMLElement} item
 * @param {string | null} mistake
 */
function markMistake(item, mistake) {
  for (const text of findAll("[data-mistake]", item)) {
    text.hidden = text.dataset.mistake !== mistake;
  }
  for (const control of controlsOf(item)) control.setAttribute("aria-invalid", `${!!mistake}`);
}

/**
 * @param {HTMLElement[]} items
 * @param {Record<string, string>} typed
 */
function restore(items, typed) {
  for (const item of items) {
    const value = typed[item.dataset.item ?? ""];
    for (const control of value ? controlsOf(item) : []) {
      if (control.type === "radio") control.checked = control.value === value;
      else control.value = value;
    }
  }
}
