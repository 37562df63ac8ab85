// Finish the protocol's preview as the participant's page finishes its screens.

import { formatNumbers } from "./formats.js";
import { drawExamples } from "./picture.js";

for (const preview of document.querySelectorAll(".study.preview")) {
  formatNumbers(preview);
  drawExamples(preview);
}
