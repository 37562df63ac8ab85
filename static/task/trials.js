// The trial loop: stimulus, key, feedback, blank. Nothing in it waits for the network.

import { framePeriod, framesMeasured, hold, nextFrame, onceRendered, tenths } from "./frames.js";
import { takePress } from "./keys.js";
import { listening, page } from "./page.js";

/** @import { Answer, Block, Stimulus } from "./messages.js" */
/** @import { Session } from "./session.js" */
/** @import { Stage } from "./stage.js" */

/**
 * Play from `position` until the block ends, the tab is left or Esc is pressed.
 * @param {Session} session
 * @param {Stage} stage
 * @param {Block} block
 * @param {number} position
 * @returns {Promise<number>} the position to go on from
 */
export async function playTrials(session, stage, block, position) {
  const { setup } = stage, training = block.phase === "training";
  const keysShowAt = (/** @type {number} */ at) => training && at < block.trials.length / 2;
  const { paused, end } = watchForPause(session);
  stage.open();
  await framesMeasured;
  await nextFrame();
  stage.message(page.texts.get_ready, keysShowAt(position));
  await hold(setup.feedback_ms, { signal: paused });
  for (; position < block.trials.length; position += 1) {
    stage.blank(keysShowAt(position));
    const trial = block.trials[position];
    await hold(setup.blank_ms + (trial.jitter_ms ?? 0));
    if (paused.aborted) break;
    const reshown = session.noteShown(block.number, position);
    stage.stimulus(trial, keysShowAt(position));
    const response = await awaitResponse(training ? Infinity : setup.deadline_ms, paused);
    if (!response) break;
    session.record({ block: block.number, position, ...response, ...(reshown && { reshown }) });
    if (response.key) await nextFrame(); // a time-out comes in a frame, but a key between two
    const chosen = response.key && setup.key_map[response.key];
    await hold(giveFeedback(stage, trial, chosen, keysShowAt(position)));
  }
  end();
  stage.blank(false);
  return position;
}

/**
 * Call in the frame that draws the stimulus. The clock starts as that frame is rendered,
 * and stops at the key event's own time, however late the page gets to handle it.
 * @param {number} deadline
 * @param {AbortSignal} paused
 * @returns {Promise<Omit<Answer, "block" | "position"> | null>} null if the task was paused
 */
async function awaitResponse(deadline, paused) {
  const drawn = performance.now();
  let onset = drawn;
  onceRendered(() => onset = performance.now());
  const { signal, end } = listening();
  let dropped = 0;
  /** @type {KeyboardEvent | "timeout" | "paused"} */
  const outcome = await new Promise((resolve) => {
    addEventListener("keydown", (event) => {
      if (!takePress(event) || tenths(event.timeStamp - drawn) <= 0) return;
      // A stalled page hears of the rendering late, when the stimulus may long have been up.
      if (tenths(event.timeStamp - onset) <= 0) [onset, dropped] = [drawn, dropped + 1];
      if (tenths(event.timeStamp - onset) < deadline) resolve(event);
    }, { signal });
    paused.addEventListener("abort", () => resolve("paused"), { signal });
    hold(deadline, { signal, onDropped: () => dropped += 1 }).then(() => resolve("timeout"));
  });
  end();
  if (outcome === "paused") return null;
  const press = outcome === "timeout" ? null : outcome;
  return {
    key: press && press.code,
    rt_ms: press && tenths(press.timeStamp - onset),
    onset_ms: tenths(onset),
    frame_ms: tenths(framePeriod()),
    ...(dropped && { dropped_frames: dropped }),
    ...(press && !press.isTrusted && { trusted: false }),
  };
}

/**
 * @param {Stage} stage
 * @param {Stimulus} trial
 * @param {string | null} chosen a colour, or null for a time-out
 * @param {boolean} withKeys
 * @returns {number} how long it stays
 */
function giveFeedback(stage, trial, chosen, withKeys) {
  const right = chosen !== null && chosen === trial.answer;
  if (trial.word === null) {
    if (right) stage.message(page.texts.training_correct, withKeys);
    else stage.rightKey(trial.ink);
    return right ? stage.setup.training_correct_ms : stage.setup.training_wrong_ms;
  }
  if (chosen === null) stage.message(page.texts.too_slow, false);
  else stage.points(trial.stake, right);
  return stage.setup.feedback_ms;
}

/** @param {Session} session */
function watchForPause(session) {
  const pause = new AbortController();
  const { signal, end } = listening();
  const lookAway = () => {
    session.noteHidden();
    pause.abort();
  };
  // Without the focus, keys go elsewhere and every trial would time out.
  addEventListener("blur", lookAway, { signal });
  document.addEventListener("visibilitychange", () => document.hidden && lookAway(), { signal });
  addEventListener("keydown", (event) => {
    takePress(event);
    if (event.code === "Escape") pause.abort();
  }, { signal });
  return { paused: pause.signal, end };
}
