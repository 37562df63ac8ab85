"""Find a model: by its name, or in a researcher's file."""

import hashlib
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
from lvoc.models.model import Model
from lvoc.models.source import home_of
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
        model = model()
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
    defined = vars(_module(path, source))
    if name not in defined:
        home = defined["__name__"]
        classes = [k for k, v in defined.items() if isinstance(v, type) and v.__module__ == home]
        raise InputError(f"{path} has no class {name}; it has {', '.join(classes) or 'none'}")
    return defined[name]


@cache
def _model_in(path: str, source: bytes, name: str) -> Model:
    found = defined_in(path, source, name)
    model = found() if isinstance(found, type) and issubclass(found, Model) else found
    if not isinstance(model, Model):
        raise InputError(f"{name} in {path} must be a subclass of lvoc.Model")
    vars(model).update(_reload=(_model_in, (path, source, name)), digest=model.digest)
    return model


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
