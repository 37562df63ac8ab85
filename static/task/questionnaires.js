// A run's questionnaires and demographics. Answers stay in the browser until they are stored.

import { call, requestOnce, untilAnswered } from "./api.js";
import { formatNumbers } from "./formats.js";
import { postLetter, sendLetters } from "./outbox.js";
import { find, page } from "./page.js";
import { ask } from "./questions.js";
import { hasScreen, patiently } from "./screens.js";
import { remove } from "./storage.js";

/** @import { Run, Status } from "./messages.js" */

/**
 * Ask those that are due. The page gets them only now, since one may hint at the rule.
 * @param {string} token
 * @param {Status} status
 * @returns {Promise<Status>} the status once the answers are stored
 */
export async function askQuestionnaires(token, status) {
  if (!status.run?.questionnaires.length) return status;
  const fetched = untilAnswered(() => requestOnce("GET", page.questionnaires, token));
  const { names, html } = await patiently(fetched);
  // The server made the HTML, and escaped the study's texts.
  find("#questionnaires").innerHTML = html;
  formatNumbers(find("#questionnaires"));
  for (const questionnaire of names) {
    await askAndSend(token, `questionnaire-${questionnaire}`, (answers) => ({
      method: "POST",
      path: "/run/answers",
      body: { questionnaire, answers },
    }));
  }
  return call("GET", "/run", token);
}

/**
 * @param {string} token
 * @param {Run} run
 */
export async function askDemographics(token, run) {
  if (!hasScreen("demographics") || run.has_demographics) return;
  await askAndSend(token, "demographics", (demographics) => ({
    method: "PATCH",
    path: "/run",
    body: { demographics },
  }));
}

/**
 * @param {string} token
 * @param {string} screen
 * @param {(answers: object) => import("./outbox.js").Letter} letterOf
 */
async function askAndSend(token, screen, letterOf) {
  const draft = `run ${token} draft ${screen}`;
  postLetter(token, screen, letterOf(await ask(screen, draft)));
  await sendLetters(token);
  remove(draft);
}
