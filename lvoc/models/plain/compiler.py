"""Compile ordinary Python functions, and say at which line of them something went wrong."""

import linecache
import re
import traceback
from collections.abc import Callable, Iterable, Mapping
from functools import cache
from pathlib import Path
from types import CellType, FunctionType, ModuleType
from typing import Any, cast

from numba import types
from numba.extending import overload

from lvoc.compiled import INLINE, Function, inlined
from lvoc.errors import InputError
from lvoc.models import belief
from lvoc.models.fast import lanes
from lvoc.models.model import place_of
from lvoc.models.source import (
    Members,
    home_of,
    is_followed,
    line_that_compares_with_text,
    line_that_draws,
    reached_from,
    references,
)
from lvoc.models.trial import Outcome, Stimulus

_FASTER = {belief.scale: lanes.scale, belief.add: lanes.add, belief.add_outer: lanes.add_outer}
# Python's words for a missing attribute, and ours.
_LACKING = {
    "record": "is not among the model's parameters, state or latents",
    "Stimulus": f"is not known before the response, when a trial has {', '.join(Stimulus._fields)}",
    "Outcome": f"is not in a trial, which has {', '.join(Outcome._fields)}",
}


def compilable(function: Function) -> Function:
    """A copy of a function that kernels can call, as they can all that it calls in turn.

    A researcher's code checks its indices, and is copied afresh, since its constants may change.
    """
    ours = home_of(function) == "lvoc"
    return cast(Function, _copy_of_ours(function) if ours else _copy(function, boundscheck=True))


def rebound(function: Any, names: Mapping[str, Any]) -> FunctionType:
    """A copy of a function in which some names stand for other things."""
    code = function.__code__
    cells = tuple(CellType(names[name]) for name in code.co_freevars)
    return FunctionType(code, function.__globals__ | names, None, function.__defaults__, cells)


def by_kind(step: str, expected: str, ways: Mapping[type, Any], **options: Any) -> Any:
    """A function that goes one of several ways, by the type of what a step has returned."""

    def interpreted(returned: Any, *others: Any) -> Any:
        is_number = isinstance(returned, int | float) or getattr(returned, "shape", None) == ()
        if (kind := float if is_number else type(returned)) not in ways:
            raise ValueError(f"{step} must return {expected}, not {type(returned).__name__}")
        return ways[kind](returned, *others)

    def compiled(returned: Any, *others: Any) -> Any:
        is_number = isinstance(returned, types.Number | types.Boolean)
        return ways.get(float if is_number else getattr(returned, "instance_class", object))

    overload(interpreted, jit_options=INLINE | options, strict=False)(compiled)
    return interpreted


def explained(error: Exception, steps: Mapping[str, Callable[..., Any]]) -> InputError:
    """An error that came while the steps ran uncompiled, at the last line of the researcher's."""
    files = _files(steps.values())
    frames = [each for each in traceback.extract_tb(error.__traceback__) if each.filename in files]
    if not frames:  # the back end's own complaint, which starts with the step's name
        step = steps.get(str(error).partition(" ")[0], steps["respond"])
        return InputError(f"{place_of(step)}: {error}")
    reason = re.sub(
        rf"'({'|'.join(_LACKING)})' object has no attribute '(\w+)'",
        lambda found: f"{found[2]} {_LACKING[found[1]]}",
        f"{type(error).__name__}: {error}",
    )
    last = frames[-1]
    return InputError(f"{last.filename}, line {last.lineno}: {reason}\n    {last.line}")


def not_compiled(error: Exception, steps: Mapping[str, Callable[..., Any]]) -> InputError:
    """An error of the compiler's, about code that runs as Python."""
    text = re.sub(r"\x1b\[[0-9;]*m", "", str(error))
    reason = re.split(r"Failed in nopython mode pipeline.*\n", text)[-1]
    place, quoted = place_of(steps["respond"]), ""
    files = {Path(file).name: file for file in _files(steps.values())}
    names = "|".join(map(re.escape, files)) or "$^"
    if found := re.search(rf'({names})(?:", line | \(|:)(\d+)', reason):
        file, line = files[found[1]], int(found[2])
        place, quoted = f"{file}, line {line}", f"\n    {linecache.getline(file, line).strip()}"
    first_lines = " ".join(re.split(r'\n\n|File "|Return of', reason.strip())[0].split())[:300]
    return InputError(
        f"{place}: this runs as Python but cannot be compiled. Steps may use numbers, tuples, "
        f"NumPy arrays, math and functions of your own. The compiler says: {first_lines}{quoted}"
    )


def _files(values: Iterable[Any]) -> set[str]:
    """Where the researcher's own code among these values, and all that it calls, is written."""
    return {function.__code__.co_filename for function in reached_from(values)}


@cache
def _copy_of_ours(function: Any) -> Any:
    return _FASTER.get(function) or _copy(function)


def _copy(function: Any, **options: Any) -> Any:
    names = {name: _stand_in(value) for name, value in references(function).items()}
    if line := line_that_draws(function):
        raise InputError(
            f"{place_of(function, line)}: a fit cannot follow these random numbers. Return a "
            "distribution, or draw from `rng`, which choose may take as its fourth argument"
        )
    if line := line_that_compares_with_text(function):
        raise InputError(
            f"{place_of(function, line)}: a trial's colours and cues are numbers, so they never "
            "equal a name. Compare with the name's place in the design's list, counting from 0"
        )
    return inlined(rebound(function, names), _nrt=True, **options)


def _stand_in(value: Any) -> Any:
    if not isinstance(value, Members):
        return compilable(value) if is_followed(value) else value
    module = ModuleType("members")
    vars(module).update({name: _stand_in(member) for name, member in value.items()})
    return module
