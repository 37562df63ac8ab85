"""How two versions of a study differ, which changes are allowed, and how a file's are merged in."""

from lvoc.errors import InputError
from lvoc_app.studies.form import typed_values
from lvoc_app.studies.form_fields import all_settings, spec_from
from lvoc_app.studies.questionnaires import differ_only_in_wording
from lvoc_app.studies.spec import StudySpec


def changed_settings(old: StudySpec, new: StudySpec) -> list[str]:
    return [each.name for each in all_settings() if each.value_in(old) != each.value_in(new)]


def changed_boxes(old: StudySpec, new: StudySpec) -> dict[str, tuple[str, str]]:
    """The old and the new value of whatever differs, as the form shows them."""
    was, now = typed_values(old), typed_values(new)
    pairs = {name: (was.get(name, ""), now.get(name, "")) for name in was | now}
    return {name: pair for name, pair in pairs.items() if pair[0] != pair[1]}


def check_unfrozen(old: StudySpec, new: StudySpec) -> None:
    """Refuse what may not change once a study has a live run."""
    frozen = {each.name for each in all_settings() if each.freezes}
    wrong = [
        f"{name}: frozen, because a participant has started; to change it, copy the study"
        for name in changed_settings(old, new)
        if name in frozen
    ]
    if not differ_only_in_wording(old.questionnaires, new.questionnaires):
        wrong.append(
            "questionnaires: only their wording can change once a participant has started, so that "
            "everyone's answers mean the same; to add, remove or move anything, copy the study"
        )
    if wrong:
        raise InputError("\n".join(wrong))


def with_file(
    current: StudySpec, file: StudySpec, applied: StudySpec | None
) -> tuple[StudySpec, list[str]]:
    """The study with what has changed in its file since `applied`, and sentences that say so.

    Edits made in the form stand. If the file changes one of them too, nothing is merged.
    """
    differing = changed_settings(current, file)
    in_form = changed_settings(applied, current) if applied else differing
    in_file = changed_settings(applied, file) if applied else differing
    if clashing := [name for name in differing if name in in_form and name in in_file]:
        raise InputError(
            f"Nothing was changed, because the file would replace settings of {file.name} that "
            f"may have been edited on its Settings page: {', '.join(clashing)}. "
            "To keep the server's values, download the study file from that page and use it. "
            "To use this file's values, start the server without --study and upload the file there."
        )
    kept = [name for name in differing if name in in_form]
    taken = [name for name in differing if name not in in_form]
    news = {
        f"Changed in {file.name}, as the file now says": taken,
        f"Kept in {file.name} as on its Settings page, although the file differs": kept,
    }
    values = {
        each.name: each.value_in(file if each.name in taken else current) for each in all_settings()
    }
    return spec_from(values), [
        f"{what}: {', '.join(names)}." for what, names in news.items() if names
    ]
