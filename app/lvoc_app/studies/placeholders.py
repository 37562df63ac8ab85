"""Names in braces, such as {points}, in a study's texts and return addresses."""

import re
from collections.abc import Callable, Collection

_PLACEHOLDER = re.compile(r"\{([^{}\s]{1,40})\}")


def check_placeholders(text: str, allowed: Collection[str]) -> str:
    for name in _PLACEHOLDER.findall(text):
        if name not in allowed:
            hint = f"use {listed(allowed)}" if allowed else "it takes none"
            raise ValueError(f"{{{name}}} is not a placeholder of this setting; {hint}")
    return text


def filled(text: str, value_of: Callable[[str], str]) -> str:
    return _PLACEHOLDER.sub(lambda found: value_of(found[1]), text)


def listed(names: Collection[str]) -> str:
    return ", ".join(f"{{{name}}}" for name in names)
