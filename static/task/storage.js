// What outlives a reload: in localStorage, or in the tab's history entry where that is blocked.

import { page } from "./page.js";

// One origin may hold several servers, each under its own path.
const PREFIX = `lvoc ${page.api} `;

const local = usableStorage();
/** @type {Record<string, string>} */
const inTab = history.state?.stored ?? {};

/** Whether what is written outlives the tab too. */
export const isDurable = () => local !== null && Object.keys(inTab).length === 0;

/** @param {string} name */
export function read(name) {
  return JSON.parse(inTab[name] ?? local?.getItem(PREFIX + name) ?? "null");
}

/**
 * @param {string} name
 * @param {unknown} value
 */
export function write(name, value) {
  const text = JSON.stringify(value);
  try {
    if (local && !(name in inTab)) return local.setItem(PREFIX + name, text);
  } catch {
    // Storage is full.
  }
  inTab[name] = text;
  keepInTab({ stored: inTab });
}

/** @param {string} name */
export function remove(name) {
  local?.removeItem(PREFIX + name);
  if (name in inTab) {
    delete inTab[name];
    keepInTab({ stored: inTab });
  }
}

/** @param {string} start */
export function removeAll(start) {
  namesStarting(start).forEach(remove);
}

/** @param {string} start */
export function namesStarting(start) {
  const ours = Object.keys(local ?? {}).filter((key) => key.startsWith(PREFIX));
  const names = new Set([...ours.map((key) => key.slice(PREFIX.length)), ...Object.keys(inTab)]);
  return [...names].filter((name) => name.startsWith(start));
}

/** Whom the browser serves. Without storage the window's name holds it, which Back leaves alone. */
export function sitter() {
  return local ? read("sitter") : self.name || null;
}

/** @param {string} person */
export function setSitter(person) {
  if (local) write("sitter", person);
  else self.name = person;
}

/**
 * Add to the tab's history entry, and take any secret out of its address.
 * @param {object} values
 */
export function keepInTab(values) {
  try {
    history.replaceState({ ...history.state, ...values }, "", location.pathname + location.search);
  } catch {
    // Browsers limit how often this may be done; the next write catches up.
  }
}

function usableStorage() {
  try {
    localStorage.setItem(PREFIX, "");
    localStorage.removeItem(PREFIX);
    return localStorage;
  } catch {
    return null;
  }
}
