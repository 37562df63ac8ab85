// A run from its instructions to its last block. The server says what is due, after a reload too.

import { call } from "./api.js";
import { fillPoints } from "./ending.js";
import { describeEnvironment } from "./environment.js";
import { checkKeys, paintKeys } from "./keys.js";
import { page } from "./page.js";
import { askQuestionnaires } from "./questionnaires.js";
import { ask } from "./questions.js";
import { choose, hasScreen, reveal, showProgress } from "./screens.js";
import { Session } from "./session.js";
import { Stage } from "./stage.js";
import { playTrials } from "./trials.js";
import { offerWithdrawal } from "./withdrawal.js";

/** @import { Block, Run, Status } from "./messages.js" */

/**
 * @param {string} token
 * @param {Run} run
 * @param {Status} status
 * @returns {Promise<Status>} the status that holds the farewell
 */
export async function playRun(token, run, status) {
  const session = new Session(token, run), stage = new Stage(run.setup);
  if (session.outbox.queue.length) status = await session.settled();
  if (status.run?.block) status = await askQuestionnaires(token, status);
  if (status.run?.block) await prepare(session, status.run, status.run.block);
  while (status.run?.block) {
    const block = status.run.block;
    let position = block.saved, screen = screenBefore(status.run, block);
    while (position < block.trials.length) {
      showProgress(block.part, position / block.trials.length);
      await choose(screen);
      position = await playTrials(session, stage, block, position);
      screen = "paused";
    }
    status = await session.settled();
  }
  return askQuestionnaires(token, status);
}

/**
 * Whatever this browser or this run has yet to do before a trial.
 * @param {Session} session
 * @param {Run} run
 * @param {Block} block
 */
async function prepare(session, run, block) {
  if (!page.keys.every((code) => code in run.setup.key_map)) {
    throw new Error("The study's keys were changed after this page or this run began.");
  }
  while (!page.keys.every((code) => session.recall("labels")?.[code])) {
    const labels = await checkKeys();
    if (labels) session.keep("labels", labels);
    else offerWithdrawal();
  }
  paintKeys(run.setup, session.recall("labels"));
  if (!session.recall("described")) {
    await call("PATCH", "/run", session.token, { environment: await describeEnvironment() });
    session.keep("described", true);
  }
  if (block.number === 1 && block.saved === 0 && run.quiz_attempts === null) {
    await instruct(session);
  }
}

/** @param {Session} session */
async function instruct(session) {
  for (let passed = false; !passed;) {
    await choose("instructions");
    if (!hasScreen("quiz")) return;
    const answers = await ask("quiz");
    session.keep("attempts", Math.min(session.recall("attempts") + 1, 1000));
    passed = Object.entries(page.rightAnswers).every(([name, right]) => answers[name] === right);
    reveal("quiz-failed", !passed);
  }
  await call("PATCH", "/run", session.token, { quiz_attempts: session.recall("attempts") });
}

/**
 * @param {Run} run
 * @param {Block} block
 */
function screenBefore(run, block) {
  if (block.saved > 0) return "paused";
  if (block.phase === "training") return block.number === 1 ? "training" : "repeat";
  const previous = run.setup.parts[block.part - 1] ?? "training";
  if (previous === "training") return "ready";
  const scoredParts = fillPoints(run, block.part);
  reveal("part-scored", scoredParts === 1);
  reveal("parts-scored", scoredParts > 1);
  return "break";
}
