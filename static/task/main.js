// A participant's visit, from the link to the code.

import { arrive } from "./arrival.js";
import { sayFarewell } from "./ending.js";
import { fail } from "./failure.js";
import { formatNumbers } from "./formats.js";
import { deliverLeftovers, deliverLetters } from "./outbox.js";
import { find, findAll } from "./page.js";
import { drawExamples } from "./picture.js";
import { playRun } from "./run.js";
import { fill, focusScreen, patiently, reveal } from "./screens.js";
import { findVisit } from "./visit.js";
import { allowWithdrawal } from "./withdrawal.js";

async function takePart() {
  deliverLetters();
  const visit = await findVisit();
  await patiently(deliverLeftovers(visit.isRetired ? null : visit.token));
  if (visit.isRetired) return visit.stop();
  let status = await arrive(visit);
  if (status.run && visit.token) {
    if (status.run.kind === "pilot") visit.unmark();
    fill({ participant: status.run.participant });
    reveal("pilot", status.run.kind === "pilot");
    reveal("enrolled", true);
    allowWithdrawal(visit.token, status.run);
    status = await playRun(visit.token, status.run, status);
  }
  reveal("enrolled", status.run !== null);
  if (status.farewell) await sayFarewell(visit.token, status.run, status.farewell);
}

function offerFullScreen() {
  reveal("full-screen", Boolean(document.fullscreenEnabled));
  find("#full-screen").addEventListener("click", () => {
    const change = document.fullscreenElement
      ? document.exitFullscreen()
      : document.documentElement.requestFullscreen();
    change.catch(() => {}); // offered, never required
    focusScreen();
  });
}

for (const button of findAll("[data-reload]")) {
  button.addEventListener("click", () => location.reload());
}
// Going to a link that differs only in its fragment, or back from one, loads no page by itself.
addEventListener("popstate", () => location.reload());
// Nor does Back, where the browser kept the page in memory while someone else started.
addEventListener("pageshow", (event) => event.persisted && location.reload());
formatNumbers(document);
drawExamples(document);
offerFullScreen();
takePart().catch(fail);
