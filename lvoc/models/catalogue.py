"""Find a model: by its name, or in a researcher's file."""

import hashlib
import inspect
import linecache
import sys
import traceback
from collections.abc import Iterable
from functools import cache
from importlib.util import decode_source
from pathlib import Path
from types import ModuleType
from typing import Any

from lvoc.errors import InputError
from lvoc.models.guessing import Guessing
from lvoc.models.hybrid import Hybrid
from lvoc.models.keys import Keys
from lvoc.models.model import STEPS, Model
from lvoc.models.source import as_run, fingerprint, home_of
from lvoc.models.stimulus_response import StimulusResponse
from lvoc.models.value_of_control import LVOC, GlobalLVOC
from lvoc.models.wsls import WinStayLoseShift

ModelSource = str | Model | type[Model]

_CLASSES = (LVOC, GlobalLVOC, Hybrid, Keys, WinStayLoseShift, StimulusResponse, Guessing)
BUILT_IN: dict[str, Model] = {kind.name: kind() for kind in _CLASSES}
# The models that are compared when a plan names none; the first is the main one.
DEFAULT_MODELS = (LVOC.name, WinStayLoseShift.name, StimulusResponse.name)


def resolve(model: ModelSource, among: Iterable[ModelSource] | None = None) -> Model:
    """The model that a name, `FILE.py:NAME`, a `Model` or its class stands for.

    With `among`, a name is looked up there and among the built-in models, and is never taken for
    a file. Names that come from data must be resolved so.
    """
    if isinstance(model, type) and issubclass(model, Model):
        model = _instance(model)
    if isinstance(model, Model):
        if model.name in BUILT_IN and home_of(type(model)) != "lvoc":
            raise InputError(f"{model.name} is a built-in model's name, so choose another")
        return model
    known = BUILT_IN | {own.name: own for own in map(resolve, among or ())}
    if isinstance(model, str) and model in known:
        return known[model]
    if among is None and isinstance(model, str) and ".py:" in model:
        file, _, name = model.rpartition(":")
        return resolve(_model_in(*read_source(Path(file)), name))
    if among is None and isinstance(model, str) and model.endswith(".py"):
        defined = ", ".join(_classes(_module(*read_source(Path(model))))) or "none"
        raise InputError(f"name the model's class too, as in {model}:NAME; the file has {defined}")
    own = "" if among is not None else ", or name one of your own as FILE.py:NAME"
    raise InputError(f"there is no model {model!r}; choose from {', '.join(known)}{own}")


def read_source(file: Path) -> tuple[str, bytes]:
    """A Python file's absolute path and its contents."""
    try:
        return str(file.expanduser().resolve()), file.expanduser().read_bytes()
    except OSError as error:
        raise InputError(f"{file} cannot be read: {error.strerror}") from None


def defined_in(path: str, source: bytes, name: str) -> Any:
    """What a researcher's file defines under a name."""
    module = _module(path, source)
    if name not in vars(module):
        classes = ", ".join(_classes(module)) or "none"
        raise InputError(f"{path} has no class {name}; it has {classes}")
    return vars(module)[name]


def _classes(module: ModuleType) -> list[str]:
    found = inspect.getmembers(module, inspect.isclass)
    return [name for name, kind in found if kind.__module__ == module.__name__]


def _instance(kind: type[Model]) -> Model:
    try:
        inspect.signature(kind).bind()
    except TypeError:
        raise InputError(
            f"the __init__ of {kind.__name__} needs arguments. A model needs no __init__: declare "
            "its numbers in `parameters`, and what it remembers in `state`"
        ) from None
    return kind()


@cache
def _model_in(path: str, source: bytes, name: str) -> Model:
    found = defined_in(path, source, name)
    model = _instance(found) if isinstance(found, type) and issubclass(found, Model) else found
    if not isinstance(model, Model):
        raise InputError(f"{name} in {path} must be a subclass of lvoc.Model")
    vars(model).update(_reload=(_arrived, (path, source, name, _code(model))), digest=model.digest)
    return model


@cache
def _arrived(path: str, source: bytes, name: str, code: str) -> Model:
    """A worker that outlives an edit keeps the files that the model imported before it."""
    if _code(model := _model_in(path, source, name)) != code:
        raise InputError(
            f"the workers have another version of a file that {path} imports, so restart them"
        )
    return model


def _code(model: Model) -> str:
    steps = (getattr(type(model), name, None) for name in STEPS)
    return fingerprint(steps, as_run)


@cache
def _module(path: str, source: bytes) -> ModuleType:
    """Run a file once for each text that it has had. It may import the files beside it."""
    module = ModuleType(f"model_{hashlib.sha256(path.encode() + source).hexdigest()[:16]}")
    module.__file__, sys.modules[module.__name__] = path, module
    sys.path.append(str(Path(path).parent))
    try:
        # Messages and digests must quote this text, wherever it runs and whatever the file becomes.
        linecache.cache[path] = len(source), None, decode_source(source).splitlines(True), path
        exec(compile(source, path, "exec"), vars(module))
    except SyntaxError as error:
        raise InputError(
            f"{error.filename or path}, line {error.lineno or 1}: {error.msg}"
        ) from None
    except Exception as error:
        frames = traceback.extract_tb(error.__traceback__)
        line = [frame.lineno for frame in frames if frame.filename == path][-1:] or [1]
        kind = "" if isinstance(error, InputError) else f"{type(error).__name__}: "
        raise InputError(f"{path}, line {line[0]}: {kind}{error}") from error
    return module
