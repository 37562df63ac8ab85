// Keeps parts of a page current. An element with an id and `data-live` is replaced by the element
// of the same id at the address in `data-live` (or on this page), until that lacks the attribute.

import { ask, hasTyping, pageOf, reload } from "./session.js";

const INTERVAL_MS = 3000;
const FOCUSABLE = "a[href], button, summary, input, select, textarea, [tabindex]";

const pause = /** @type {HTMLElement} */ (document.getElementById("pause"));
const announcement = /** @type {HTMLElement} */ (document.getElementById("announcement"));
/** What the server last sent for an element, which opening a <details> does not alter.
 * @type {WeakMap<Element, string>} */
const sent = new WeakMap();
let paused = false;
let unreachable = false;

/** A form's token differs each second, which is no reason to replace the button under a click.
 * @param {Element} part */
function markupOf(part) {
  return part.outerHTML.replaceAll(/name="csrf_token" value="[^"]*"/g, "");
}

/** @param {Element} control */
function identity(control) {
  return `${control.tagName} ${control.getAttribute("href") ?? control.textContent}`;
}

/** @param {Element} old @param {Element} fresh */
function replace(old, fresh) {
  const html = markupOf(fresh);
  const selection = getSelection();
  const selected = selection?.type === "Range" && old.contains(selection.anchorNode);
  const inUse = selected || old.querySelector("form[data-typed]");
  if (inUse || html === (sent.get(old) ?? markupOf(old))) return;
  const focused = old.contains(document.activeElement) ? document.activeElement : null;
  const opened = [...old.querySelectorAll("details")].map((details) => details.open);
  old.replaceWith(fresh);
  sent.set(fresh, html);
  fresh.querySelectorAll("details").forEach((details, at) => details.open ||= opened[at]);
  if (!focused) return;
  const twin = [...fresh.querySelectorAll(FOCUSABLE)].find((each) =>
    identity(each) === identity(focused)
  );
  if (twin instanceof HTMLElement) twin.focus({ preventScroll: true });
}

/** @param {string} address @param {Element[]} parts */
async function refresh(address, parts) {
  const response = await ask(address);
  const isThisPage = address === location.href;
  if (isThisPage && response.status === 404) return reload(); // the run has been erased
  if (!response.ok) throw new Error(`The server answered ${response.status}`);
  const page = await pageOf(response);
  // The first live run turns a page from pilot runs to live ones, labels and search included.
  if (isThisPage && page.body.dataset.kind !== document.body.dataset.kind) {
    return hasTyping() ? undefined : reload();
  }
  for (const part of parts) {
    const fresh = page.getElementById(part.id);
    if (fresh) replace(part, fresh);
  }
}

/** @param {Element} part */
function sourceOf(part) {
  return part.getAttribute("data-live") || location.href;
}

async function poll() {
  const parts = [...document.querySelectorAll("[data-live]")];
  pause.hidden = parts.length === 0;
  if (!paused && !document.hidden) {
    const results = await Promise.allSettled(
      [...new Set(parts.map(sourceOf))].map((address) =>
        refresh(address, parts.filter((part) => sourceOf(part) === address))
      ),
    );
    const failed = results.some((result) => result.status === "rejected");
    if (failed !== unreachable) announcement.textContent = failed ? "Not updating. Retrying…" : "";
    unreachable = failed;
  }
  setTimeout(poll, INTERVAL_MS);
}

pause.hidden = !document.querySelector("[data-live]");
pause.addEventListener("click", () => {
  paused = !paused;
  pause.textContent = paused ? "Resume updates" : "Pause updates";
});
setTimeout(poll, INTERVAL_MS);
