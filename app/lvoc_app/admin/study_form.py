"""Making and changing a study, in the form or from a file."""

from flask import flash, redirect, render_template, request, url_for
from flask.typing import ResponseReturnValue
from sqlalchemy import Connection

from lvoc.errors import InputError
from lvoc.task.design import COLOR_COUNT
from lvoc_app.admin.blueprint import blueprint
from lvoc_app.database.documents import digest_of
from lvoc_app.studies.file import load_study
from lvoc_app.studies.form import Typed, mistakes_by_box, parse_typed, typed_values, with_posted
from lvoc_app.studies.form_fields import changed_settings, sections
from lvoc_app.studies.spec import StudySpec
from lvoc_app.studies.store import Study, change_study, create_study, study_named
from lvoc_app.web import database


class _ChangedElsewhere(InputError):
    """Said once: the form that shows it carries the new version, and can overwrite it."""


@blueprint.route("/new-study", methods=["GET", "POST"])
def new_study() -> ResponseReturnValue:
    original = request.args.get("copy")
    typed = _copy_of(original) if original else typed_values(StudySpec()) | {"name": ""}
    if request.method != "POST":
        return _form(None, typed)
    typed = with_posted(typed, request.form.to_dict(flat=False))
    try:
        spec = _submitted(typed)
        with database().writing() as connection:
            create_study(connection, spec)
    except InputError as error:
        return _form(None, typed, error), 422
    flash("The study is saved as a draft.")
    return redirect(url_for("admin.overview", study=spec.name), 303)


@blueprint.route("/studies/<study>/settings", methods=["GET", "POST"])
def edit_study(study: str) -> ResponseReturnValue:
    with database().reading() as connection:
        found = study_named(connection, study)
    typed = typed_values(found.spec)
    if request.method != "POST":
        return _form(found, typed)
    typed = with_posted(typed, request.form.to_dict(flat=False))
    try:
        spec = _submitted(typed)
        with database().writing() as connection:
            changed = _change(connection, found, spec)
    except InputError as error:
        return _form(found, typed, error), 422
    flash(f"Saved. Settings changed: {len(changed)}." if changed else "Nothing had changed.")
    return redirect(url_for("admin.edit_study", study=study), 303)


def _submitted(typed: Typed) -> StudySpec:
    if "file" in request.files:
        if not request.files["file"]:
            raise InputError("Choose a study file first.")
        return load_study(request.files["file"].stream)
    return parse_typed(typed)


def _change(connection: Connection, seen: Study, spec: StudySpec) -> list[str]:
    current = study_named(connection, seen.name, lock=True)
    changed = changed_settings(current.spec, spec)
    if changed and request.form.get("version", _version(seen)) != _version(current):
        raise _ChangedElsewhere(
            "\n".join(
                f"{name}: the study was changed elsewhere since this form was opened, and now "
                "differs here; save again to keep what you see"
                for name in changed
            )
        )
    change_study(connection, seen.name, spec)
    return changed


def _copy_of(name: str) -> Typed:
    """Codes and return addresses belong to one listing at the recruiter, so they stay behind."""
    with database().reading() as connection:
        typed = typed_values(study_named(connection, name).spec)
    own = (box for box in typed if box.startswith("recruiting.") and box.endswith(("code", "url")))
    return typed | dict.fromkeys(own, "") | {"name": f"{name[:35]}-copy"}


def _version(study: Study) -> str:
    return digest_of(study.spec.model_dump_json())


def _form(study: Study | None, typed: Typed, error: InputError | None = None) -> str:
    refusal = str(error or "")
    sent_version = None if isinstance(error, _ChangedElsewhere) else request.form.get("version")
    return render_template(
        "admin/settings.html",
        study=study,
        version=study and (sent_version or _version(study)),
        sections=sections(),
        row_count=COLOR_COUNT,
        typed=typed,
        # A file's mistakes are not those of the boxes on the page.
        file_mistakes=refusal if request.files else "",
        mistakes={} if request.files else mistakes_by_box(refusal, typed),
    )
