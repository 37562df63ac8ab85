"""A design and a plan written out so that their hashes stay the same when lvoc gains settings.

The first release hashed every setting, so those below are always written. Any other is written
only where it differs from its default, which must therefore never change.
"""

import hashlib
import json
from typing import Any

from pydantic_core import to_json

from lvoc.settings import Settings
from lvoc.task.design import Design
from lvoc.task.plan import Plan

# The order matters too: a design's digest is that of its text.
_ALWAYS_WRITTEN = {
    "design": (
        "phases training_trials training_max_error_rate training_rounds mapping_trials "
        "transfer_trials groups mapping_stake transfer_stake deadline_ms feedback_ms blank_ms "
        "training_correct_ms training_wrong_ms keys background font font_px counterbalance "
        "colors roles"
    ),
    "design.colors": "name word ink",
    "design.roles": "both ink_only word_only neither paid_controls unpaid_controls",
    "plan": (
        "alpha max_timeout_rate max_other_key_rate max_fast_rate fast_ms max_one_task_rate "
        "target_size last_day"
    ),
}


def fingerprint_of(design: Design, plan: Plan) -> str:
    frozen = {"design": _written("design", design), "plan": _written("plan", plan)}
    return hashlib.sha256(json.dumps(frozen, sort_keys=True).encode()).hexdigest()[:16]


def design_text(design: Design) -> str:
    """The JSON that is stored for a design. Runs with the same design share its digest."""
    return to_json(_written("design", design)).decode()


def _written(name: str, settings: Settings) -> dict[str, Any]:
    whole = settings.model_dump(mode="json")
    written = {}
    for key in _ALWAYS_WRITTEN[name].split():
        inner, value = f"{name}.{key}", getattr(settings, key)
        if inner not in _ALWAYS_WRITTEN:
            written[key] = whole[key]
        elif isinstance(value, tuple):
            written[key] = [_written(inner, row) for row in value]
        else:
            written[key] = _written(inner, value)
    later = settings.model_dump(mode="json", exclude=set(written), exclude_defaults=True)
    return written | dict(sorted(later.items()))
