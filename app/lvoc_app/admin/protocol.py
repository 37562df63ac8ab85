"""One printable page with a study's design, its plan and every screen."""

from collections import Counter, defaultdict
from typing import Any

import numpy as np
from flask import render_template
from flask.typing import ResponseReturnValue

from lvoc import __version__
from lvoc.task.design import Design
from lvoc.task.schedule import TRIAL_TYPES, draw_phase, stimuli
from lvoc_app.admin.blueprint import blueprint
from lvoc_app.participant.preview import every_screen
from lvoc_app.studies.form import typed_values
from lvoc_app.studies.form_fields import sections
from lvoc_app.studies.store import study_named
from lvoc_app.web import database


@blueprint.get("/studies/<study>/protocol")
def protocol(study: str) -> ResponseReturnValue:
    with database().reading() as connection:
        found = study_named(connection, study)
    return render_template(
        "admin/protocol.html",
        study=found,
        version=__version__,
        sections={section.name: section for section in sections()},
        typed=typed_values(found.spec),
        transfer=_transfer_types(found.spec.design),
        screens=every_screen(found.spec),
    )


def _transfer_types(design: Design) -> list[dict[str, Any]]:
    """Read off real schedules, so that the page cannot disagree with the task."""
    every, rng = stimuli(design), np.random.default_rng(0)
    counts = [
        Counter(every.trial_type[draw_phase(design, "transfer", group, 1, rng)[0]].tolist())
        for group in design.groups
    ]
    members = defaultdict(list)
    for at, kind in enumerate(every.trial_type.tolist()):
        members[kind].append(at)
    return [
        {
            "name": TRIAL_TYPES[kind],
            "stimuli": [
                f"{design.colors[every.word[at]].word} in {design.colors[every.ink[at]].name}"
                for at in members[kind]
            ],
            "pays": "Naming the ink" if every.cn_pays[members[kind][0]] else "Reading the word",
            "counts": [group[kind] for group in counts],
        }
        for kind in sorted(set().union(*counts))
    ]
