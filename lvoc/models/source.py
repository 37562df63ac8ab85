"""Find everything that a model's steps depend on: the functions they call, and their constants."""

import dis
import hashlib
import inspect
import random
import sys
from collections.abc import Callable, Iterable, Iterator
from enum import Enum
from numbers import Number
from types import CodeType, FunctionType, ModuleType
from typing import Any

import numpy as np

# The compiler has its own versions of what it supports from these.
_LIBRARIES = {"numpy", "scipy", "numba", *sys.stdlib_module_names}
_CODED = {"word", "ink", "response", "cue1", "cue2"}  # a trial's fields that stand for names


class Members(dict[str, Any]):
    """The attributes of a module or a class that a function uses."""


def home_of(value: Any) -> str:
    """The top-level package in which a function, a class or a module was written."""
    module = value.__name__ if isinstance(value, ModuleType) else value.__module__
    return str(module).partition(".")[0]


def is_followed(value: Any) -> bool:
    """Whether this is a Python function that has to be compiled along with its caller."""
    return isinstance(value, FunctionType) and home_of(value) not in _LIBRARIES


def references(function: FunctionType) -> dict[str, Any]:
    """What each global or enclosed name in a function stands for."""
    codes, cells = list(_codes(function.__code__)), function.__closure__ or ()
    steps = (step for code in codes for step in dis.get_instructions(code))
    names = {step.argval for step in steps if step.opname == "LOAD_GLOBAL"}
    found = {name: function.__globals__[name] for name in names & function.__globals__.keys()}
    found |= zip(function.__code__.co_freevars, (cell.cell_contents for cell in cells), strict=True)
    attributes = sorted({name for code in codes for name in code.co_names})
    return {name: _narrowed(found[name], attributes) for name in sorted(found)}


def line_that_draws(function: FunctionType) -> int | None:
    """Where a function uses `random` or `numpy.random`, which no seed of ours reaches."""
    known, value = references(function), None
    for step in (each for code in _codes(function.__code__) for each in dis.get_instructions(code)):
        if step.opname in ("LOAD_ATTR", "LOAD_METHOD") and value is np:
            value = getattr(np, step.argval, None)
        else:
            value = known.get(step.argval) if step.opname == "LOAD_GLOBAL" else None
        is_method = isinstance(getattr(value, "__self__", 0), random.Random | np.random.RandomState)
        if is_method or value is random or value is np.random:
            return step.positions.lineno if step.positions else function.__code__.co_firstlineno
    return None


def line_that_compares_with_text(function: FunctionType) -> int | None:
    """Where it asks whether `trial.ink == "red"` or the like, which is never so."""
    for code in _codes(function.__code__):
        steps = list(dis.get_instructions(code))
        for at, step in enumerate(steps):
            if step.opname not in ("COMPARE_OP", "CONTAINS_OP"):
                continue
            operands = [each for each in steps[max(at - 3, 0) : at] if "FAST" not in each.opname]
            fields = {each.argval for each in operands[-2:] if each.opname == "LOAD_ATTR"}
            constants = [each.argval for each in operands[-2:] if each.opname == "LOAD_CONST"]
            if fields & _CODED and any(map(_is_text, constants)):
                return step.positions.lineno if step.positions else code.co_firstlineno
    return None


def reached_from(values: Iterable[Any]) -> list[FunctionType]:
    """The researcher's own functions among these values, and all of theirs that those call."""
    pending, found = list(values), []
    for value in pending:
        if isinstance(value, Members):
            pending += value.values()
        elif is_followed(value) and home_of(value) != "lvoc" and value not in found:
            found.append(value)
            pending += references(value).values()
    return found


def fingerprint(values: Iterable[Any], describe: Callable[[FunctionType], str]) -> str:
    """A digest of these values and all that they reach. A function described as "" is opaque."""
    digest, pending, seen = hashlib.sha256(), list(values), set()
    for value in pending:
        if isinstance(value, Members | tuple):
            pending += value.values() if isinstance(value, Members) else value
            facts: object = len(value), getattr(value, "_fields", None)
        elif isinstance(value, np.ndarray):
            facts = value.dtype, value.shape, hashlib.sha256(value.tobytes()).digest()
        elif is_followed(value) and value not in seen:
            seen.add(value)
            facts = (text := describe(value)) or value.__name__
            pending += (*references(value).values(), value.__defaults__) if text else ()
        elif isinstance(value, Number | str | np.generic | np.dtype | Enum):
            facts = value
        else:
            facts = getattr(value, "__name__", None), getattr(value, "_fields", None)
        digest.update(f"{facts!r}\n".encode())
    return digest.hexdigest()[:16]


def as_run(function: FunctionType) -> str:
    """The bytecode, which cannot differ from what is compiled as an edited file can."""
    codes = list(_codes(function.__code__))
    constants = [[each for each in code.co_consts if not inspect.iscode(each)] for code in codes]
    return repr(([(code.co_code, code.co_names, code.co_varnames) for code in codes], constants))


def as_written(function: FunctionType) -> str:
    """A researcher's own text, which is the same under every version of Python."""
    if home_of(function) == "lvoc":
        return ""
    try:
        return inspect.getsource(function)
    except OSError:  # typed at a prompt
        return as_run(function)


def _codes(code: CodeType) -> Iterator[CodeType]:
    yield code
    for inner in filter(inspect.iscode, code.co_consts):
        yield from _codes(inner)


def _is_text(constant: Any) -> bool:
    several = isinstance(constant, tuple | frozenset)
    return any(isinstance(each, str) for each in (constant if several else [constant]))


def _narrowed(value: Any, attributes: list[str]) -> Any:
    is_class = isinstance(value, type) and not issubclass(value, tuple | BaseException)
    if not (is_class or isinstance(value, ModuleType)) or home_of(value) in _LIBRARIES:
        return getattr(value, "py_func", value)  # what numba was already asked to compile
    return Members(
        (name, _narrowed(getattr(value, name), [other for other in attributes if other != name]))
        for name in attributes
        if hasattr(value, name)
    )
