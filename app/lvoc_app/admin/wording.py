"""How the pages word times, money and the codes in the database."""

import time
from datetime import UTC, datetime
from decimal import Decimal

from lvoc.settings import counted_from_one
from lvoc.task.design import Design
from lvoc_app.admin.blueprint import blueprint
from lvoc_app.runs.flags import FLAG_TITLES

_STAGES = {
    "training": "Key training",
    "mapping_color": "Colour mapping",
    "mapping_word": "Word mapping",
    "screened_out": "Failed training",
}
TITLES = (
    FLAG_TITLES
    | _STAGES
    | {
        "keyboard": "Had a key that did not work",
        "not_eligible": "Was not eligible for this follow-up study",
        "max_in_a_row": "Limits on repeats",
        "playing": "Playing",
        "finished": "Finished",
        "dropped": "Dropped out",
        "excluded": "Excluded",
        "withdrawn": "Withdrew",
        "declined": "Declined consent",
        "phone": "Came on a phone or tablet",
        "color_blindness": "Reported colour blindness",
        "other_study": "Took part in another study",
        "full": "Found the study full or closed",
        "link": "Plain link",
        "prolific": "Prolific",
        "sona": "SONA",
        "connect": "CloudResearch Connect",
        "station": "Lab station",
        "partial_fee": "Part of the fee",
        "live": "Live",
        "pilot": "Pilot",
        "agent": "Agents (simulated)",
    }
)


@blueprint.app_template_filter()
def titled(code: str) -> str:
    return TITLES.get(code) or code.replace("_", " ").capitalize()


@blueprint.app_template_filter()
def stage_title(name: str) -> str:
    """A design names its own blocks, so one may share its name with any other code."""
    return _STAGES.get(name) or name.replace("_", " ").capitalize()


@blueprint.app_template_filter()
def group_heading(design: Design) -> str:
    return "Group" if design.varies_within else design.factor


@blueprint.app_template_filter()
def group_label(group: int, design: Design) -> str:
    if not design.varies_within:
        return design.level_label(group)
    return "Everyone" if design.groups == (group,) else f"Group {group}"


@blueprint.app_template_filter()
def stages(design: Design, turn: int = 0) -> list[str]:
    """Key training, if there is any, and the blocks in the order of play."""
    return ["training"] * design.has_training + list(design.order(turn))


@blueprint.app_template_filter()
def moment(seconds: float) -> str:
    return f"{datetime.fromtimestamp(seconds, UTC):%Y-%m-%d %H:%M} UTC"


@blueprint.app_template_filter()
def duration(seconds: float) -> str:
    if seconds < 60:
        return f"{seconds:.0f} s"
    if seconds < 2 * 3600:
        return f"{seconds / 60:.0f} min"
    return f"{seconds / 3600:.0f} h" if seconds < 2 * 86_400 else f"{seconds / 86_400:.0f} days"


@blueprint.app_template_filter()
def ago(seconds: float) -> str:
    elapsed = time.time() - seconds
    return "just now" if elapsed < 60 else f"{duration(elapsed)} ago"


@blueprint.app_template_filter()
def money(cents: int, currency: str) -> str:
    return f"{Decimal(cents) / 100:,.2f} {currency}"


@blueprint.app_template_filter()
def counted(count: int, noun: str, plural: str = "") -> str:
    return f"{count:,} {noun if count == 1 else plural or noun + 's'}"


@blueprint.app_template_filter()
def sentence(text: str) -> str:
    return text[:1].upper() + text[1:]


blueprint.add_app_template_filter(counted_from_one)
