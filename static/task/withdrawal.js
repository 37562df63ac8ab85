// The explicit way out, which erases the run on the server and in this browser.

import { call, requestOnce, untilAnswered } from "./api.js";
import { fail } from "./failure.js";
import { discardQueue, postLetter, sendLetters } from "./outbox.js";
import { find, page } from "./page.js";
import { focusScreen, reveal, stopAt } from "./screens.js";
import { read, removeAll, write } from "./storage.js";

/** @import { Farewell, Run } from "./messages.js" */

const ERASURE_POLL_MS = 3000;

const dialog = /** @type {HTMLDialogElement} */ (find("dialog"));

export function offerWithdrawal() {
  dialog.showModal();
}

/**
 * @param {string} token
 * @param {Run} run
 */
export function allowWithdrawal(token, { kind, participant, recruiter_id }) {
  // The server forgets these at a withdrawal, and the return address may need them.
  write(`run ${token} identity`, { kind, participant, recruiter_id });
  reveal("has-id", recruiter_id !== null);
  find("#withdraw").addEventListener("click", offerWithdrawal);
  dialog.addEventListener("close", () => {
    if (dialog.returnValue !== "withdraw") return focusScreen();
    stopAt("waiting");
    reveal("enrolled", false);
    forget(token);
    postLetter(token, "withdrawal", { method: "DELETE", path: "/run" });
    sendLetters(token).then(() => location.reload(), fail);
  });
}

/**
 * Once a run is withdrawn, whoever did it: clear this browser, and get the whole farewell.
 * @param {string} token
 * @returns {Promise<Farewell>}
 */
export async function completeWithdrawal(token) {
  const identity = forget(token);
  reveal("has-id", identity.recruiter_id !== null);
  return (await call("DELETE", "/run", token, identity)).farewell;
}

/**
 * Say "erased" once the server does. An open export can hold that up for a while.
 * @param {string} token
 * @param {boolean} erased
 */
export async function awaitErasure(token, erased) {
  for (;;) {
    reveal("erased", erased);
    reveal("erasing", !erased);
    if (erased) return;
    await new Promise((resolve) => setTimeout(resolve, ERASURE_POLL_MS));
    erased = (await untilAnswered(() =>
      requestOnce("GET", `${page.api}/run`, token)
    )).farewell.erased;
  }
}

/** @param {string} token */
function forget(token) {
  const identity = read(`run ${token} identity`) ?? { recruiter_id: page.recruiterId };
  discardQueue(token);
  removeAll(`run ${token} `);
  write(`run ${token} identity`, identity);
  return identity;
}
