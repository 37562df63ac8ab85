// Talk to the server. Every request is safe to repeat, so each is tried until it is answered.

import { find, page } from "./page.js";
import { patiently, reveal } from "./screens.js";

const TIMEOUT_MS = 15_000;
const FIRST_WAIT_MS = 250;
const LONGEST_WAIT_MS = 8000;

/** An answer that trying again would not change. */
export class Refusal extends Error {
  /** @param {{code: string, message: string}} problem */
  constructor({ code, message }) {
    super(message);
    this.code = code;
  }
}

/**
 * @param {string} method
 * @param {string} address
 * @param {string | null} token
 * @param {object} [body]
 */
export async function requestOnce(method, address, token, body) {
  const reply = await fetch(address, {
    method,
    headers: {
      "Content-Type": "application/json",
      ...(token && { Authorization: `Bearer ${token}` }),
    },
    body: body && JSON.stringify(body),
    // The page's address may hold a recruiter's ID, which a proxy would log with every trial.
    referrerPolicy: "no-referrer",
    signal: AbortSignal.timeout(TIMEOUT_MS),
  });
  // A proxy's or a captive portal's page is not JSON, and so counts as no answer.
  const content = await reply.json();
  if (reply.ok) return content;
  if (reply.status < 500 && reply.status !== 429 && content.error?.code) {
    throw new Refusal(content.error);
  }
  throw new Error(`The server answered ${reply.status}.`);
}

/**
 * @template T
 * @param {() => Promise<T>} attempt
 */
export async function untilAnswered(attempt) {
  try {
    for (let wait = FIRST_WAIT_MS;; wait = Math.min(2 * wait, LONGEST_WAIT_MS)) {
      try {
        return await attempt();
      } catch (failure) {
        if (failure instanceof Refusal) throw failure;
        reveal("offline", true);
        // Jitter keeps a class from coming back to a restarted server all at once.
        await rest(wait * (0.5 + Math.random()));
      }
    }
  } finally {
    reveal("offline", false);
  }
}

/**
 * A request that the person waits for.
 * @param {string} method
 * @param {string} path
 * @param {string | null} token
 * @param {object} [body]
 */
export function call(method, path, token, body) {
  return patiently(untilAnswered(() => requestOnce(method, page.api + path, token, body)));
}

/** @param {number} ms */
function rest(ms) {
  const over = new AbortController();
  return new Promise((resolve) => {
    setTimeout(resolve, ms);
    addEventListener("online", resolve, { signal: over.signal });
    find("#retry").addEventListener("click", resolve, { signal: over.signal });
  }).finally(() => over.abort());
}
