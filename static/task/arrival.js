// From the link to a run: resuming one, or screening, consent, the key check and enrolment.

import { call, Refusal } from "./api.js";
import { isPhoneOrTablet } from "./environment.js";
import { formatTime } from "./formats.js";
import { checkKeys } from "./keys.js";
import { discardQueue, sendLetters } from "./outbox.js";
import { page } from "./page.js";
import { ask } from "./questions.js";
import { choose, fill, hasScreen } from "./screens.js";
import { read, remove, removeAll, write } from "./storage.js";

/** @import { Admission, Status } from "./messages.js" */
/** @import { Visit } from "./visit.js" */

const EARLIER = {
  active: "already_enrolled",
  ended: "already_ended",
  withdrawn: "already_withdrawn",
};

/**
 * @param {Visit} visit
 * @returns {Promise<Status>}
 */
export async function arrive(visit) {
  if (visit.token === null) return admit(visit);
  const farewell = read(`run ${visit.token} farewell`);
  if (farewell) return { run: null, farewell };
  try {
    await sendLetters(visit.token);
    /** @type {Status} */
    const status = await call("POST", "/run/sessions", visit.token);
    if (status.run) visit.sitDown(status.run);
    return status;
  } catch (failure) {
    if (!(failure instanceof Refusal && failure.code === "unknown_token")) throw failure;
    if (visit.invited) throw new Refusal({ code: "bad_link", message: failure.message });
    return admit(visit);
  }
}

/**
 * Everything that can turn someone away comes before they take a place.
 * @param {Visit} visit
 * @returns {Promise<Status>}
 */
async function admit(visit) {
  const link = { parameters: linkParameters(), ticket: visit.ticket, visit: visit.arrival };
  const leave = (/** @type {string} */ reason) =>
    call("POST", `/studies/${page.study}/leavers`, null, { ...link, reason });

  if (page.needsTicket && !visit.ticket) throw stoppedBy("station");
  /** @type {Admission} */
  const admission = await call("POST", `/studies/${page.study}/arrivals`, null, link);
  if (admission.earlier) throw stoppedBy(EARLIER[admission.earlier]);
  if (admission.opens_at) {
    fill({ time: formatTime(admission.opens_at) });
    throw stoppedBy("too_early");
  }
  visit.sitDown(admission);
  if (admission.farewell) return { run: null, farewell: admission.farewell };
  if (page.refusePhones && isPhoneOrTablet()) return leave("phone");
  if (await choose("consent") === "decline") return leave("declined");
  if (hasScreen("vision") && (await ask("vision")).color_blind === "yes") {
    const status = await leave("color_blindness");
    // Kept, so that a reload does not invite another answer. With a ticket, the lab decides.
    if (!visit.ticket) write(`run ${visit.claim()} farewell`, status.farewell);
    return status;
  }
  const labels = await checkKeys();
  if (!labels) return leave("keyboard");
  if (visit.adoptBookmark()) return arrive(visit);
  const token = visit.claim();
  // A restored server may have lost this token's first run, whose trials must not join a new one.
  discardQueue(token);
  removeAll(`run ${token} `);
  write(`run ${token} labels`, labels);
  const enrolment = { ...link, consent: page.consent };
  const status = await call("POST", `/studies/${page.study}/runs`, token, enrolment);
  if (status.run) remove(`arrival ${visit.bookmark}`);
  return status;
}

/** @param {string} code */
function stoppedBy(code) {
  return new Refusal({ code, message: "The link does not admit this person now." });
}

/** The first value of each name, as the server reads a link, and within the API's limits. */
function linkParameters() {
  const query = new URLSearchParams(location.search);
  const pairs = [...new Set(query.keys())].map((name) => [name, query.get(name) ?? ""]);
  const usable = pairs.filter(([name, value]) => name.length <= 200 && value.length <= 500);
  return Object.fromEntries(usable.slice(0, 30));
}
