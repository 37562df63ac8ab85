"""Making and changing a study, in the form or from a file."""

from flask import flash, redirect, render_template, request, url_for
from flask.typing import ResponseReturnValue
from sqlalchemy import Connection

from lvoc.errors import InputError
from lvoc.task.examples import EXAMPLES
from lvoc.task.schedule import check_drawable
from lvoc_app.admin.blueprint import blueprint
from lvoc_app.admin.wording import counted
from lvoc_app.database.documents import digest_of
from lvoc_app.studies import form
from lvoc_app.studies.changes import changed_settings
from lvoc_app.studies.file import example_study, load_study
from lvoc_app.studies.form import Typed
from lvoc_app.studies.form_fields import sections
from lvoc_app.studies.probes import PROBES
from lvoc_app.studies.questionnaires import Questionnaire
from lvoc_app.studies.spec import StudySpec
from lvoc_app.studies.store import Study, change_study, create_study, study_named
from lvoc_app.web import database


class _ChangedElsewhere(InputError):
    """Said once: the form that shows it carries the new version, and can overwrite it."""


@blueprint.route("/new-study", methods=["GET", "POST"])
def new_study() -> ResponseReturnValue:
    start, typed = _starting_point()
    typed = form.with_posted(typed, request.form.to_dict(flat=False))
    try:
        if not _is_saving():
            return _form(None, _edited(typed))
        spec = _submitted(typed, start)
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
    typed = form.with_posted(form.typed_values(found.spec), request.form.to_dict(flat=False))
    try:
        if not _is_saving():
            return _form(found, _edited(typed))
        spec = _submitted(typed, found.spec)
        if request.files:  # the file replaces this study's settings, whatever it was called
            spec = spec.changed(name=study)
        with database().writing() as connection:
            changed = _change(connection, found, spec)
    except InputError as error:
        return _form(found, typed, error), 422
    flash(
        f"Saved. You changed {counted(len(changed), 'setting')}."
        if changed
        else "Nothing had changed."
    )
    return redirect(url_for("admin.edit_study", study=spec.name), 303)


def _starting_point() -> tuple[StudySpec, Typed]:
    if not (name := request.args.get("copy")):
        spec = example_study(_example())
        return spec, form.typed_values(spec) | {"name": ""}
    with database().reading() as connection:
        spec = study_named(connection, name).spec
    typed = form.typed_values(spec)
    # Codes and return addresses belong to one listing at the recruiter, so they stay behind.
    own = (box for box in typed if box.startswith("recruiting.") and box.endswith(("code", "url")))
    return spec, typed | dict.fromkeys(own, "") | {"name": f"{name[:35]}-copy"}


def _example() -> str:
    return request.args.get("example", "paper")


def _is_saving() -> bool:
    """A button named `edit` adds, moves or removes a row, and shows the form again."""
    return request.method == "POST" and "edit" not in request.form


def _edited(typed: Typed) -> Typed:
    verb, _, name = request.form.get("edit", "").partition(" ")
    if verb == "write-out":
        return form.with_blocks_written_out(typed)
    if verb == "preset" and name in PROBES:
        return form.with_rows_added(typed, "questionnaires", (Questionnaire.parse(PROBES[name]),))
    return form.with_rows_edited(typed, verb, name) if verb else typed


def _submitted(typed: Typed, shown: StudySpec) -> StudySpec:
    if "file" not in request.files:
        spec = form.parse_typed(typed, shown)
        check_drawable(spec.design)
        return spec
    if not request.files["file"]:
        raise InputError("Choose a study file first.")
    spec = load_study(request.files["file"].stream)
    return spec.changed(name=request.form.get("new_name", "").strip() or spec.name)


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


def _version(study: Study) -> str:
    return digest_of(study.spec.model_dump_json())


def _form(study: Study | None, typed: Typed, error: InputError | None = None) -> str:
    refusal = str(error or "")
    sent_version = None if isinstance(error, _ChangedElsewhere) else request.form.get("version")
    # A file's mistakes are not those of the boxes on the page.
    mistakes = {} if request.files else form.mistakes_by_box(refusal, typed)
    return render_template(
        "admin/settings.html",
        study=study,
        version=study and (sent_version or _version(study)),
        sections=sections(),
        typed=typed,
        examples=EXAMPLES,
        example=_example(),
        file_mistakes=refusal if request.files else "",
        mistakes=mistakes,
        unfolded=form.enclosing([*mistakes, *_rows_edited(typed)]),
        untranslated=study.spec.texts.untranslated() if study else (),
        unsaved=request.method == "POST" and not request.files,
    )


def _rows_edited(typed: Typed) -> list[str]:
    """The list in which a button has just been pressed, and its new row if it has one."""
    verb, _, name = request.form.get("edit", "").partition(" ")
    name = "questionnaires" if verb == "preset" else name
    if verb in ("add", "preset") and typed.get(name, "").isdecimal():
        return [f"{name}.{int(typed[name]) - 1}"]
    return [name if verb == "write-out" else name.rpartition(".")[0]]
