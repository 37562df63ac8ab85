// Copy, print and tick-all controls, one submission for a double click, and links into folds.

const SETTLE_MS = 2000;

/** @param {HTMLElement} button */
async function copy(button) {
  const source = /** @type {HTMLInputElement} */ (
    document.getElementById(button.dataset.copy ?? "")
  );
  source.select();
  try {
    await navigator.clipboard.writeText(source.value);
    button.textContent = "Copied";
  } catch {
    button.textContent = "Press Ctrl+C"; // browsers offer no clipboard on plain HTTP
  }
  setTimeout(() => button.textContent = "Copy", SETTLE_MS);
}

/** @param {HTMLInputElement} source */
function tickAll(source) {
  for (const box of source.closest("table")?.querySelectorAll("input") ?? []) {
    box.checked = source.checked;
  }
}

document.addEventListener("click", ({ target }) => {
  if (!(target instanceof HTMLElement)) return;
  if ("copy" in target.dataset) copy(target);
  if ("print" in target.dataset) print();
  if ("tickAll" in target.dataset) tickAll(/** @type {HTMLInputElement} */ (target));
});

document.addEventListener("submit", (event) => {
  const form = /** @type {HTMLFormElement} */ (event.target);
  if (form.method !== "post") return;
  if (form.hasAttribute("aria-busy")) return event.preventDefault();
  form.setAttribute("aria-busy", "true");
  setTimeout(() => form.removeAttribute("aria-busy"), SETTLE_MS);
});

/** A link to a setting, or to its section, unfolds that section. */
function unfoldTarget() {
  const target = document.getElementById(location.hash.slice(1));
  const section = target?.closest("details");
  if (!target || !section || section.open) return;
  section.open = true;
  target.scrollIntoView();
}

addEventListener("hashchange", unfoldTarget);
unfoldTarget();
