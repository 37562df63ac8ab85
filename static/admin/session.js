// Hides a page once its sign-in has ended, since a participant may be about to sit down here.
// A page with unsent typing is put aside, and comes back as it was after the password.

const { session: SESSION = "", signIn: SIGN_IN = "" } = document.body.dataset;
const TOKEN = "input[name=csrf_token]";
let asking = false;

export function hasTyping() {
  return document.querySelector("form[data-typed]") !== null;
}

/** A request that the server takes for the page's own, not a person's.
 * @param {string} address */
export async function ask(address) {
  const response = await fetch(address, { headers: { "X-Poll": "1" } });
  if (response.status === 401 && !asking) hasTyping() ? signInHere() : reload();
  return response;
}

export function reload() {
  document.body.hidden = true;
  location.replace(location.href.split("#")[0]);
}

/** @param {Response} response */
export async function pageOf(response) {
  return new DOMParser().parseFromString(await response.text(), "text/html");
}

async function signInHere() {
  asking = true;
  const aside = [...document.body.children];
  document.body.replaceChildren();
  let page = await signInPage();
  for (let form; (form = page.querySelector("form#sign-in"));) {
    page = await signInPage(await filledIn(/** @type {HTMLFormElement} */ (form)));
  }
  document.body.replaceChildren(...aside);
  const token = page.querySelector(TOKEN)?.getAttribute("value") ?? "";
  document.querySelectorAll(TOKEN).forEach((field) => field.setAttribute("value", token));
  asking = false;
}

/** The sign-in page, or the one that it leads to. Waits out a server that is away or refuses.
 * @param {FormData} [body] @returns {Promise<Document>} */
async function signInPage(body) {
  const response = await fetch(SIGN_IN, { method: body ? "POST" : "GET", body }).catch(() => null);
  const page = response && await pageOf(response);
  if (page?.querySelector(TOKEN)) return page;
  const reason = page?.querySelector("main p")?.textContent ?? "The server cannot be reached.";
  document.body.replaceChildren(note(`${reason} What you typed is kept while this tab is open.`));
  await new Promise((resolve) => setTimeout(resolve, 5000));
  return signInPage();
}

/** @param {HTMLFormElement} form @returns {Promise<FormData>} */
function filledIn(form) {
  form.querySelector("h1")?.after(note("Your sign-in has ended. What you typed is kept."));
  document.body.replaceChildren(form);
  /** @type {HTMLElement} */ (form.querySelector("#password")).focus();
  return new Promise((resolve) =>
    form.addEventListener("submit", (event) => {
      event.preventDefault();
      resolve(new FormData(form));
    })
  );
}

/** @param {string} text */
function note(text) {
  return Object.assign(document.createElement("p"), { className: "notice", textContent: text });
}

function checkSession() {
  if (!document.hidden) ask(SESSION).catch(() => {});
}

document.addEventListener("input", ({ target }) => {
  if (target instanceof Element) target.closest("form[method=post]")?.setAttribute("data-typed", "");
});
document.addEventListener("visibilitychange", checkSession);
addEventListener("focus", checkSession);
if (hasTyping()) checkSession();
