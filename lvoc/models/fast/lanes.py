"""Sixteen float32 numbers that compiled code treats as one, so that learners run side by side.

A `Lanes` value takes + − × ÷, `abs`, `min`, `max`, `math.sqrt`, `math.exp` and `math.log`, alone
or with plain numbers. LLVM splits it into whatever vectors the CPU has.
"""

import math
import operator
from collections.abc import Callable
from itertools import product
from typing import Any

import numpy as np
from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import (
    intrinsic,
    lower_builtin,
    models,
    overload,
    register_model,
    type_callable,
)
from numpy.typing import NDArray

from lvoc.compiled import INLINE, inlined

WIDTH = 16
Lanes = Any
Floats = NDArray[np.float32]

_FLOATS, _INTS = ir.VectorType(ir.FloatType(), WIDTH), ir.VectorType(ir.IntType(32), WIDTH)


def aligned(rows: int, columns: int) -> Floats:
    """Zeros that start on a cache line, so that no load of lanes straddles two."""
    spare = np.zeros(rows * columns + WIDTH, np.float32)
    start = -spare.ctypes.data % (4 * WIDTH) // 4
    return spare[start : start + rows * columns].reshape(rows, columns)


class _LanesType(types.Type):  # type: ignore[misc]
    pass


_LANES = _LanesType("Lanes")
register_model(_LanesType)(lambda manager, kind: models.PrimitiveModel(manager, kind, _FLOATS))


def _as_lanes(context: Any, builder: Any, value: Any, kind: Any) -> Any:
    if kind == _LANES:
        return value
    number = context.cast(builder, value, kind, types.float32)
    first = builder.insert_element(_FLOATS(None), number, _INTS.element(0))
    return builder.shuffle_vector(first, first, _INTS(None))


def _define(function: Callable[..., Any], arity: int, emit: Callable[..., Any]) -> None:
    """Teach numba `function` of lanes and numbers; `emit` builds its instructions."""

    def result(*kinds: Any) -> Any:
        return _LANES if _LANES in kinds else None

    def lower(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        pairs = zip(values, signature.args, strict=True)
        return emit(builder, *(_as_lanes(context, builder, *pair) for pair in pairs))

    typers = {
        1: lambda a: result(a),
        2: lambda a, b: result(a, b),
        4: lambda a, b, c, d: result(a, b, c, d),
    }
    type_callable(function)(lambda context: typers[arity])
    for kinds in product((_LanesType, types.Number), repeat=arity):
        if _LanesType in kinds:
            lower_builtin(function, *kinds)(lower)


def _instruction(name: str) -> Callable[..., Any]:
    return lambda builder, *values: getattr(builder, name)(*values, flags=("contract",))


def _llvm(name: str) -> Callable[..., Any]:
    def emit(builder: Any, value: Any) -> Any:
        shape, full_name = ir.FunctionType(_FLOATS, [_FLOATS]), f"llvm.{name}.v{WIDTH}f32"
        declared = cgutils.get_or_insert_function(builder.module, shape, full_name)
        return builder.call(declared, [value])

    return emit


def _select(builder: Any, a: Any, b: Any, then: Any, otherwise: Any) -> Any:
    return builder.select(builder.fcmp_ordered("<", a, b), then, otherwise)


def if_less(a: Lanes, b: Lanes, then: Lanes, otherwise: Lanes) -> Lanes:
    """`then` in the lanes where a < b, and `otherwise` in the rest."""
    return then if a < b else otherwise


def _bits_to_number(x: Lanes) -> Lanes:
    """The integer that has the bits of x."""


def _number_to_bits(x: Lanes) -> Lanes:
    """The float that has the bits of the integer x."""


for _name, _op in {"add": "fadd", "sub": "fsub", "mul": "fmul", "truediv": "fdiv"}.items():
    _define(getattr(operator, _name), 2, _instruction(_op))
    _define(getattr(operator, f"i{_name}"), 2, _instruction(_op))
_define(operator.neg, 1, _instruction("fneg"))
_define(abs, 1, _llvm("fabs"))
_define(math.sqrt, 1, _llvm("sqrt"))
_define(math.floor, 1, _llvm("floor"))
_define(if_less, 4, _select)
_define(min, 2, lambda builder, a, b: _select(builder, a, b, a, b))
_define(max, 2, lambda builder, a, b: _select(builder, b, a, a, b))
_define(_bits_to_number, 1, lambda builder, x: builder.sitofp(builder.bitcast(x, _INTS), _FLOATS))
_define(_number_to_bits, 1, lambda builder, x: builder.bitcast(builder.fptosi(x, _INTS), _FLOATS))

_LOG_2, _MANTISSA, _BIAS = math.log(2), 2.0**23, 127.0


def _exp(x: Lanes) -> Lanes:
    """2ⁿ·exp(r) with |r| ≤ log(2)/2, good to 6 digits; x is held within ±80."""
    held = min(max(x, -80.0), 80.0)
    n = math.floor(held * (1 / _LOG_2) + 0.5)
    r = held - n * _LOG_2
    q = r * r  # in pairs of terms, which the CPU works on at the same time
    series = 1 + r + q * (1 / 2 + r * (1 / 6)) + q * q * (1 / 24 + r * (1 / 120) + q * (1 / 720))
    return series * _number_to_bits((n + _BIAS) * _MANTISSA)


def _log(x: Lanes) -> Lanes:
    """n·log(2) + 2·artanh((m − 1)/(m + 1)), where x = 2ⁿ·m > 0 and m is near 1."""
    n = math.floor(_bits_to_number(x) * (1 / _MANTISSA) + (0.586 - _BIAS))
    m = x * _number_to_bits((_BIAS - n) * _MANTISSA)
    s = (m - 1) / (m + 1)
    q = s * s
    return n * _LOG_2 + s * (2 + q * (2 / 3) + q * q * (2 / 5 + q * (2 / 7)))


overload(math.exp, jit_options=INLINE, strict=False)(lambda x: _exp if x == _LANES else None)
overload(math.log, jit_options=INLINE, strict=False)(lambda x: _log if x == _LANES else None)


@overload(if_less, jit_options=INLINE, strict=False)  # type: ignore[untyped-decorator]
def _if_less_of_numbers(*kinds: Any) -> Any:
    return None if _LANES in kinds else if_less


def _address(context: Any, builder: Any, signature: Any, array: Any, offset: Any) -> Any:
    return builder.gep(
        context.make_array(signature.args[0])(context, builder, array).data, [offset]
    )


@intrinsic  # type: ignore[untyped-decorator]
def load(typing: Any, array: Any, offset: Any) -> Any:
    """The lanes from a flat offset into a contiguous float32 array."""

    def emit(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        address = _address(context, builder, signature, *values)
        return builder.load(builder.bitcast(address, _FLOATS.as_pointer()), align=4)

    return _LANES(array, types.intp), emit


@intrinsic  # type: ignore[untyped-decorator]
def store(typing: Any, array: Any, offset: Any, lanes: Any) -> Any:
    """Write lanes, or one number to every lane, where `load` reads."""

    def emit(context: Any, builder: Any, signature: Any, values: Any) -> None:
        address = _address(context, builder, signature, *values[:2])
        value = _as_lanes(context, builder, values[2], lanes)
        builder.store(value, builder.bitcast(address, _FLOATS.as_pointer()), align=4)

    return types.none(array, types.intp, lanes), emit


@intrinsic  # type: ignore[untyped-decorator]
def gather(typing: Any, array: Any, offsets: Any) -> Any:
    """Each lane's own item of a contiguous float32 array."""

    def emit(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        places, found = builder.fptosi(values[1], _INTS), _FLOATS(None)
        for at in map(_INTS.element, range(WIDTH)):
            place = builder.extract_element(places, at)
            address = _address(context, builder, signature, values[0], place)
            found = builder.insert_element(found, builder.load(address), at)
        return found

    return _LANES(array, offsets), emit


@intrinsic  # type: ignore[untyped-decorator]
def total(typing: Any, lanes: Any) -> Any:
    """The sum over the lanes, taken in halves."""

    def emit(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        sums, half = values[0], WIDTH
        while half := half // 2:
            partners = _INTS([at ^ half for at in range(WIDTH)])
            sums = builder.fadd(sums, builder.shuffle_vector(sums, sums, partners))
        return builder.extract_element(sums, _INTS.element(0))

    return types.float32(lanes), emit


@inlined
def scale(vector: Floats, factor: float) -> None:
    """vector *= factor, for a length of whole lanes."""
    for at in range(0, len(vector), WIDTH):
        store(vector, at, load(vector, at) * factor)


@inlined
def add(vector: Floats, factor: float, other: Floats) -> None:
    """vector += factor·other."""
    for at in range(0, len(vector), WIDTH):
        store(vector, at, load(vector, at) + load(other, at) * factor)


@inlined
def add_outer(matrix: Floats, factor: float, vector: Floats, size: int) -> None:
    """matrix += factor·vector·vectorᵀ, where the vector is 0 from `size` on."""
    for at in range(0, size, WIDTH):
        part = load(vector, at) * factor
        for row in range(np.uint32(size)):
            place = row * len(vector) + at
            store(matrix, place, load(matrix, place) + part * vector[row])
