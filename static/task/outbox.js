// The durable queue: what a person does stays in the browser until the server says that it is on
// disk. Responses are sent in batches; anything else, such as a withdrawal, is a "letter".

import { Refusal, requestOnce, untilAnswered } from "./api.js";
import { page } from "./page.js";
import { patiently } from "./screens.js";
import { isDurable, namesStarting, read, remove, removeAll, write } from "./storage.js";

/** @import { Answer, Receipt } from "./messages.js" */

/** @typedef {{method: string, path: string, body?: object}} Letter */

// The run is erased or over, or is back at an earlier trial after a restore.
const NEVER_TO_BE_STORED = ["withdrawn", "study_over", "not_due"];

addEventListener("beforeunload", (event) => {
  const unsent = [...namesStarting("queue "), ...namesStarting("letter ")];
  if (!isDurable() && unsent.length) event.preventDefault();
});

export class Outbox {
  /** @type {Promise<void> | null} */
  #sending = null;

  /**
   * @param {string} token
   * @param {(receipt: Receipt) => void} onReceipt
   * @param {(failure: unknown) => void} onFailure
   */
  constructor(token, onReceipt, onFailure) {
    this.token = token;
    this.onReceipt = onReceipt;
    this.onFailure = onFailure;
    this.queue = storedQueue(token);
  }

  /** @param {Answer} answer */
  add(answer) {
    write(nameOf(this.token, answer), answer);
    this.queue.push(answer);
    this.flush();
  }

  /** Resolves once the server holds everything. */
  flush() {
    if (this.queue.length) this.#sending ??= this.#sendAll();
    return this.#sending ?? Promise.resolve();
  }

  async #sendAll() {
    try {
      while (this.queue.length) {
        let sent = 0;
        const receipt = await untilAnswered(() => {
          sent = this.queue.length;
          return deliver(this.token, [...this.queue]);
        });
        this.queue.splice(0, sent);
        this.onReceipt(receipt);
      }
      this.#sending = null;
    } catch (failure) {
      this.onFailure(failure);
    }
  }
}

/**
 * @param {string} token
 * @param {string} subject
 * @param {Letter} letter
 */
export function postLetter(token, subject, letter) {
  write(`letter ${token} ${subject}`, letter);
}

/**
 * Resolves once the server has answered each of a run's letters.
 * @param {string} token
 */
export async function sendLetters(token) {
  for (const name of namesStarting(`letter ${token} `)) {
    await patiently(untilAnswered(() => deliverLetter(name)));
  }
}

/** Send every run's letters, at once: a withdrawal must not wait for anybody to answer a screen. */
export function deliverLetters() {
  return inPassing(namesStarting("letter ").map((name) => () => deliverLetter(name)));
}

/**
 * Send the responses that other runs left in this browser; their owners may never be back.
 * @param {string | null} except
 */
export function deliverLeftovers(except) {
  const tokens = new Set(namesStarting("queue ").map((name) => name.split(" ")[1]));
  const others = [...tokens].filter((token) => token !== except);
  return inPassing(others.map((token) => () => deliver(token, storedQueue(token))));
}

/** @param {string} token */
export function discardQueue(token) {
  removeAll(`queue ${token} `);
  removeAll(`letter ${token} `);
}

/**
 * Resolves after one try at each, and keeps trying those that got no answer.
 * @param {(() => Promise<unknown>)[]} attempts
 */
function inPassing(attempts) {
  return Promise.all(attempts.map((attempt) =>
    attempt().catch((failure) => {
      if (!(failure instanceof Refusal)) untilAnswered(attempt).catch(() => {});
    })
  ));
}

/** @param {string} name */
async function deliverLetter(name) {
  /** @type {Letter | null} */
  const letter = read(name);
  try {
    if (letter) {
      await requestOnce(letter.method, page.api + letter.path, name.split(" ")[1], letter.body);
    }
    remove(name);
  } catch (failure) {
    if (failure instanceof Refusal) remove(name);
    throw failure;
  }
}

/**
 * @param {string} token
 * @param {Answer[]} responses
 * @returns {Promise<Receipt>}
 */
async function deliver(token, responses) {
  try {
    const receipt = await requestOnce("POST", `${page.api}/run/responses`, token, { responses });
    for (const answer of responses) remove(nameOf(token, answer));
    return receipt;
  } catch (failure) {
    if (failure instanceof Refusal && NEVER_TO_BE_STORED.includes(failure.code)) {
      removeAll(`queue ${token} `);
    }
    throw failure;
  }
}

/**
 * Each response has an entry of its own, so that two tabs never overwrite each other's.
 * @param {string} token
 * @param {Answer} answer
 */
function nameOf(token, answer) {
  return `queue ${token} ${answer.block} ${answer.position}`;
}

/**
 * @param {string} token
 * @returns {Answer[]}
 */
function storedQueue(token) {
  return namesStarting(`queue ${token} `).map(read).filter(Boolean);
}
