"""Every screen of a study on one printable page, from the templates of the real one."""

from datetime import date

import numpy as np
from flask import render_template
from markupsafe import Markup

from lvoc.task.design import Design
from lvoc.task.schedule import Schedule, draw_schedules
from lvoc_app.participant.wording import number, screen_context
from lvoc_app.studies.spec import StudySpec


def every_screen(spec: StudySpec) -> Markup:
    """The screens in order, with example values. It holds the debrief: for researchers only."""
    design, payment = spec.design, spec.payment
    runs = draw_schedules(design, design.groups, [0] * len(design.groups), np.random.default_rng(0))
    run = runs.take(np.arange(design.rewarded_trials))
    # Someone who gets every fourth trial wrong, so that each sum is one that can be earned.
    earned = run.stake * run.payable * (np.arange(design.rewarded_trials) % 4 > 0)
    by_phase = np.bincount(run.phase, earned).astype(int)
    phases, total = [part.phase for part in design.parts(0)], int(by_phase.sum())
    examples = {
        "points": number(by_phase[run.phase[-1]]),
        "number": number(phases.index(phases[-1]) + 1),
        "total": number(total),
        "bonus": number(payment.bonus_for(total), payment.currency),
        "key": screen_context(spec)["key_labels"][design.keys[0]],
        "code": "EXAMPLE",
        "time": f"{date.today()} 14:30",
    }
    return Markup(
        render_template(
            "participant/preview.html",
            preview=True,
            first_block={"points": by_phase[run.phase[0]], "parts": phases.count(phases[0])},
            stimuli=_stimuli(design, runs.take(np.arange(runs.ink.size))),
            **screen_context(spec, examples),
        )
    )


def _stimuli(design: Design, trials: Schedule) -> list[dict[str, object]]:
    """The first stimulus in each combination of cues."""
    _, firsts = np.unique([trials.cue1, trials.cue2], axis=1, return_index=True)
    return [
        {
            "text": design.colors[trials.word[at]].word,
            "color": design.colors[trials.ink[at]].ink,
            "cues": {
                cue.name: cue.levels[codes[at]]
                for cue, codes in zip(design.cues, (trials.cue1, trials.cue2), strict=False)
            },
        }
        for at in sorted(firsts)
    ]
