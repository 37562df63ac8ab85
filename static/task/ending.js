// The last screens: the optional demographics, then the farewell with its code.

import { requestOnce, untilAnswered } from "./api.js";
import { formatNumber } from "./formats.js";
import { find, findAll, page } from "./page.js";
import { askDemographics } from "./questionnaires.js";
import { fill, reveal, show, showProgress } from "./screens.js";
import { awaitErasure, completeWithdrawal } from "./withdrawal.js";

/** @import { Farewell, Run } from "./messages.js" */

/**
 * @param {string | null} token
 * @param {Run | null} run
 * @param {Farewell} farewell
 */
export async function sayFarewell(token, run, farewell) {
  const withdrawn = token && farewell.ending === "withdrawn";
  if (token && run && farewell.ending === "finished") await conclude(token, run);
  const { ending, reason, code, url, erased } = withdrawn
    ? await completeWithdrawal(token)
    : farewell;
  fill({ code });
  reveal("full-screen", false);
  reveal("return-address", url !== null);
  if (url) findAll(".departure a").forEach((link) => link.setAttribute("href", url));
  show(reason === "training" ? "training_failed" : reason ?? ending);
  if (document.fullscreenElement) document.exitFullscreen().catch(() => {});
  if (withdrawn) await awaitErasure(token, Boolean(erased));
}

/**
 * Fill in the points of the latest phase before a part.
 * @param {Run} run
 * @param {number} part a place in the run's parts
 * @returns {number} how many parts those points come from, or 0 if they are not to be shown
 */
export function fillPoints({ setup: { parts }, phase_points }, part) {
  const phase = parts[part - 1], first = parts.indexOf(phase);
  if (!phase_points || parts[part] === phase) return 0;
  const firstsNumber = parts.includes("training") ? first : first + 1;
  fill({ points: formatNumber(phase_points[phase]), number: formatNumber(firstsNumber) });
  return part - first;
}

/**
 * @param {string} token
 * @param {Run} run
 */
async function conclude(token, run) {
  await askDemographics(token, run);
  showProgress(run.setup.parts.length, 0);
  const scored = fillPoints(run, run.setup.parts.length) > 0;
  reveal("scored", scored);
  reveal("unscored", !scored);
  const total = Object.values(run.phase_points ?? {}).reduce((sum, points) => sum + points, 0);
  fill({ total: formatNumber(total), bonus: formatNumber(Number(run.bonus), page.currency) });
  // The code does not wait for this. The server made the HTML, from Markdown without raw HTML.
  untilAnswered(() => requestOnce("GET", page.debrief, token)).then(({ html }) => {
    find("[data-debrief]").innerHTML = html;
  });
}
