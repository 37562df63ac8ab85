// Whose visit this is, and the secret token of any run that they have in this browser.
//
// A browser serves one person at a time, its "sitter". Starting someone else retires all that
// would open an earlier run: bookmarks, other tabs, and the pages that Back leads to.

import { page } from "./page.js";
import { choose, reveal, stopAt } from "./screens.js";
import { keepInTab, namesStarting, read, remove, setSitter, sitter, write } from "./storage.js";

/** @typedef {{kind: string, recruiter_id: string | null}} Person */

export class Visit {
  /** @param {Partial<Visit>} known */
  constructor({ ticket = null, token = null, invited = false, sitter = null, stranger = false }) {
    /** @type {string | null} From a pilot link or a lab station. */
    this.ticket = ticket;
    /** @type {string | null} */
    this.token = token;
    /** @type {boolean} Whether the token came in a researcher's re-entry link. */
    this.invited = invited;
    /** @type {string | null} Whom the browser served when this visit last looked. */
    this.sitter = sitter;
    /** @type {boolean} Whether this is someone else than a sitter who has no ID either. */
    this.stranger = stranger;
    this.anonymous = !(ticket || invited || page.recruiterId);
    this.bookmark = bookmarkFor(ticket ?? page.recruiterId);
  }

  get isRetired() {
    return this.sitter !== sitter();
  }

  /** A random number by which the server counts this link's reloads as one arrival. */
  get arrival() {
    if (!read(`arrival ${this.bookmark}`)) write(`arrival ${this.bookmark}`, randomText());
    return read(`arrival ${this.bookmark}`);
  }

  /**
   * Give the browser to this person. Whatever others have yet to send stays, and is sent.
   * @param {Person} person
   */
  sitDown({ kind, recruiter_id }) {
    const before = sitter(), goesOn = !this.stranger && before?.startsWith("anonymous ");
    if (kind !== "live") this.sitter = kind;
    else if (recruiter_id) this.sitter = `id ${recruiter_id.toLowerCase()}`;
    else this.sitter = goesOn ? before : `anonymous ${randomText()}`;
    if (this.sitter !== before) {
      this.#retireOthers();
      setSitter(/** @type {string} */ (this.sitter));
    }
    if (this.invited && kind === "live") write(bookmarkFor(recruiter_id), this.token);
    this.stranger = false;
    this.remember();
    addEventListener("storage", () => this.isRetired && this.stop());
  }

  stop() {
    reveal("enrolled", false);
    stopAt(this.ticket ? "station" : "retired");
  }

  /** Make the run's token and keep it, before the server hears of it: a reply may be lost. */
  claim() {
    this.token ??= randomText();
    write(this.bookmark, this.token);
    this.remember();
    return this.token;
  }

  /** Take the token that another tab with the same link has claimed meanwhile, if one has. */
  adoptBookmark() {
    if (this.anonymous || this.token || !read(this.bookmark)) return false;
    this.token = read(this.bookmark);
    this.claim();
    return true;
  }

  /** Leave the run to this tab alone, so that opening the link again starts another. */
  unmark() {
    remove(this.bookmark);
  }

  remember() {
    keepInTab({ visit: { ...this } });
  }

  #retireOthers() {
    [
      ...namesStarting("visit ").filter((name) => read(name) !== this.token),
      ...namesStarting("run ").filter((name) => !name.startsWith(`run ${this.token} `)),
      ...namesStarting("arrival ").filter((name) => name !== `arrival ${this.bookmark}`),
    ].forEach(remove);
  }
}

export async function findVisit() {
  const visit = linkedVisit() ?? new Visit(history.state?.visit ?? { sitter: sitter() });
  visit.remember();
  if (visit.isRetired) return visit;
  const [arrival] = /** @type {PerformanceNavigationTiming[]} */ (
    performance.getEntriesByType("navigation")
  );
  const sameSitting = visit.token !== null && arrival.type !== "navigate";
  if (!visit.stranger) visit.token ??= read(visit.bookmark);
  // Without an ID, only the person can say whose run a shared computer holds.
  if (visit.anonymous && visit.token && !sameSitting && await choose("returning") === "new") {
    visit.token = null;
    visit.stranger = true;
    remove(`arrival ${visit.bookmark}`);
  }
  visit.remember();
  return visit;
}

/** A ticket or a token comes in the fragment, which reaches no log. */
function linkedVisit() {
  const fragment = new URLSearchParams(location.hash.slice(1));
  const ticket = fragment.get("ticket"), token = fragment.get("token")?.replace(/[^\w-]/g, "");
  if (token !== undefined) {
    return new Visit({ token, invited: true, stranger: true, sitter: sitter() });
  }
  return ticket === null ? null : new Visit({ ticket: ticket || "-", sitter: sitter() });
}

/**
 * The name under which a link's token is kept, whatever the letter case of its ID.
 * @param {string | null} key a ticket or an ID
 */
function bookmarkFor(key) {
  const name = `visit ${page.study} ${key ?? ""}`;
  return namesStarting("visit ").find((kept) => kept.toLowerCase() === name.toLowerCase()) ?? name;
}

function randomText() {
  const random = crypto.getRandomValues(new Uint8Array(24));
  return Array.from(random, (byte) => byte.toString(16).padStart(2, "0")).join("");
}
