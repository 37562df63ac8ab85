"""Compile kernels with numba, and cache them where a stale one can never be served."""

import ast
import hashlib
import pickle
import zlib
from collections.abc import Callable
from contextlib import suppress
from functools import cache, partial
from pathlib import Path
from typing import Any, TypeVar, cast, overload

import numba
from numba.core.caching import IndexDataCacheFile
from numba.extending import register_jitable
from platformdirs import user_cache_path

Function = TypeVar("Function", bound=Callable[..., Any])

_ROOT = Path(__file__).parent.parent
_CACHE = Path(numba.config.CACHE_DIR or user_cache_path("lvoc")) / "kernels"

# Without reference counting, which would cost more than the arithmetic.
INLINE = {"forceinline": True, "error_model": "numpy", "_nrt": False, "fastmath": {"contract"}}


def inlined(function: Function, **options: Any) -> Function:
    """Compile a function that allocates nothing into each kernel that calls it."""
    return cast(Function, register_jitable(**INLINE | options)(function))


def subroutine(function: Function) -> Function:
    """Likewise, but not inlined. With no entry from Python, it compiles sooner than a kernel."""
    return inlined(function, forceinline=False)


@overload
def kernel(function: Function, /, **options: Any) -> Function: ...
@overload
def kernel(**options: Any) -> Callable[[Function], Function]: ...
def kernel(function: Function | None = None, /, **options: Any) -> Any:
    """`numba.njit`, releasing the GIL and cached on disk; `options` go to numba.

    numba's own cache misses a change to a callee in another file, so the folder is named after
    the source of the function's module and of every module of ours that it imports.
    """
    if function is None:
        return partial(kernel, **options)
    options = {"nogil": True, "error_model": "numpy", "cache": True, **options}
    options.setdefault("no_cfunc_wrapper", True)  # an entry for C, which takes time to compile
    theirs, numba.config.CACHE_DIR = numba.config.CACHE_DIR, str(_folder(function.__module__))
    try:
        compiled = numba.njit(**options)(function)
    finally:
        numba.config.CACHE_DIR = theirs
    if options["cache"] and not numba.config.DISABLE_JIT:
        compiled._cache._cache_file.__class__ = _CheckedFiles
    return cast(Function, compiled)


class _CheckedFiles(IndexDataCacheFile):  # type: ignore[misc]
    """A cache file that is damaged counts as absent, so its kernel is compiled again."""

    def _load_index(self) -> Any:
        with suppress(Exception):  # unpickling garbage can raise anything
            return super()._load_index()
        return {}

    def _load_data(self, name: str) -> Any:
        with suppress(Exception):  # zlib's checksum finds damage within the machine code
            return pickle.loads(zlib.decompress(super()._load_data(name)))
        return None

    def _save_data(self, name: str, data: Any) -> None:
        super()._save_data(name, zlib.compress(self._dump(data), 1))


@cache
def _folder(module: str) -> Path:
    reached, pending = set(), {module, __name__}
    while pending:
        reached |= pending
        pending = {name for known in pending for name in _imports(known)} - reached
    sources = b"".join(_source(name) for name in sorted(reached))
    return _CACHE / hashlib.sha256(sources).hexdigest()[:16]


@cache
def _source(module: str) -> bytes:
    """The text of a module below `lvoc`; empty for any other name."""
    stem = _ROOT.joinpath(*module.split("."))
    files = (stem.with_suffix(".py"), stem / "__init__.py") if module.startswith("lvoc.") else ()
    return b"".join(file.read_bytes() for file in files if file.is_file())


@cache
def _imports(module: str) -> set[str]:
    names = set()
    for node in ast.parse(_source(module)).body:
        if isinstance(node, ast.Import):
            names |= {alias.name for alias in node.names}
        elif isinstance(node, ast.ImportFrom) and node.module:
            names |= {node.module, *(f"{node.module}.{alias.name}" for alias in node.names)}
    return {name for name in names if _source(name)}
