// What the server put in the page, and the one way to stop whatever the page is doing.

/**
 * @type {{
 *   api: string, debrief: string, questionnaires: string, study: string,
 *   recruiterId: string | null, needsTicket: boolean, consent: string, keys: string[],
 *   refusePhones: boolean, rightAnswers: Record<string, string>, currency: string,
 *   foreground: string, texts: Record<string, string>,
 * }}
 */
export const page = JSON.parse(document.body.dataset.page ?? "");

/** Once aborted, no frame comes, no key counts and no other screen shows. */
export const running = new AbortController();

/**
 * @param {string} selector
 * @param {ParentNode} within
 */
export function find(selector, within = document) {
  return /** @type {HTMLElement} */ (within.querySelector(selector));
}

/**
 * @param {string} selector
 * @param {ParentNode} within
 */
export function findAll(selector, within = document) {
  return /** @type {HTMLElement[]} */ ([...within.querySelectorAll(selector)]);
}

/** Listeners that are added with `signal` go at `end()`, or when the page stops. */
export function listening() {
  const own = new AbortController();
  running.signal.addEventListener("abort", () => own.abort(), { signal: own.signal });
  if (running.signal.aborted) own.abort();
  return { signal: own.signal, end: () => own.abort() };
}
