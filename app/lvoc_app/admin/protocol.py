"""One printable page with a study's design, its plan and every screen."""

from flask import render_template
from flask.typing import ResponseReturnValue

from lvoc import __version__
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
        screens=every_screen(found.spec),
    )
