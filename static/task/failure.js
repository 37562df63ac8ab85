// Tell the person what went wrong, in the study's own words where it has some.

import { Refusal } from "./api.js";
import { running } from "./page.js";
import { fill, stopAt } from "./screens.js";

/** @type {Record<string, string>} */
const SCREENS = {
  already_ended: "already_ended",
  already_enrolled: "already_enrolled",
  already_withdrawn: "already_withdrawn",
  bad_link: "bad_link",
  bad_ticket: "bad_link",
  no_token: "bad_link",
  not_open: "not_open",
  station: "station",
  too_early: "too_early",
};

/** @param {unknown} failure */
export function fail(failure) {
  if (running.signal.aborted) return;
  const code = failure instanceof Refusal ? failure.code : "";
  fill({ failure: String(failure) });
  if (code === "withdrawn" || code === "study_over") {
    stopAt("waiting");
    location.reload(); // by the researcher; the run's status now holds the farewell
  } else {
    stopAt(SCREENS[code] ?? "failed");
  }
}
