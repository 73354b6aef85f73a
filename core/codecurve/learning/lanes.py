"""Eight float32 numbers that numba keeps in one SIMD register.

A lane is one binary problem. With this type the solver reads like the textbook algorithm for one problem, and
each instruction serves eight. Arithmetic is strict IEEE, so a result does not depend on the processor.
"""

import operator
from collections.abc import Callable
from contextlib import suppress
from typing import Any

import numpy as np
from llvmlite import ir
from numba import extending, njit, types
from numba.core import cgutils
from numba.core.caching import FunctionCache
from numba.core.runtime.nrt import rtsys
from numba.extending import models, overload, register_model

from codecurve.basics.arrays import Array
from codecurve.learning import LANES

intrinsic: Any = extending.intrinsic  # its hints count the first argument, which callers do not pass
_VECTOR = ir.VectorType(ir.FloatType(), LANES)


class LanesType(types.Type):
    pass


_lanes = LanesType("Lanes")
register_model(LanesType)(lambda manager, kind: models.PrimitiveModel(manager, kind, _VECTOR))


class _OptionalCache(FunctionCache):
    def load_overload(self, signature: Any, context: Any) -> Any:
        # numba would first import all that it needs to compile, which takes a sixth of a command's start.
        rtsys.initialize(context)
        with suppress(OSError):
            return self._load_overload(signature, context)

    def save_overload(self, signature: Any, compiled: Any) -> None:
        with suppress(OSError):  # a full disk
            super().save_overload(signature, compiled)


def kernel(function: Callable[..., Any]) -> Any:
    """Compile a function that runs without the GIL, keeping its machine code on disk where that is possible."""
    compiled: Any = njit(nogil=True, error_model="numpy")(function)
    with suppress(RuntimeError):  # no folder can be written
        compiled._cache = _OptionalCache(function)  # what cache=True does, except that it would raise
    return compiled


inlined = njit(error_model="numpy", forceinline=True)


def in_lanes(values: Array) -> Array:
    """From [..., code] to [..., LANES], with zeros in the lanes that are left over."""
    padded = np.zeros((*values.shape[:-1], LANES), np.float32)
    padded[..., : values.shape[-1]] = values
    return padded


def _address(context: Any, builder: Any, array_type: Any, array: Any, row: Any) -> Any:
    start = context.make_array(array_type)(context, builder, array).data
    return builder.gep(builder.bitcast(start, _VECTOR.as_pointer()), [row])


def _holds_lanes(array: Any) -> bool:
    return array.dtype == types.float32 and array.layout == "C"


@intrinsic
def load(_: Any, array: Any, row: Any) -> Any:
    """array[row], for a C-ordered float32 array of shape [rows, LANES]."""

    def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        return builder.load(_address(context, builder, array, *args), align=4)

    return (_lanes(array, types.intp), emit) if _holds_lanes(array) else None


@intrinsic
def store(_: Any, array: Any, row: Any, value: Any) -> Any:
    """array[row] = value."""

    def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        builder.store(args[2], _address(context, builder, array, *args[:2]), align=4)

    return (types.void(array, types.intp, _lanes), emit) if _holds_lanes(array) else None


@intrinsic
def prefetch(_: Any, array: Any, place: Any) -> Any:
    """Start bringing array.flat[place] into the processor's cache."""

    def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        start, number = context.make_array(array)(context, builder, args[0]).data, cgutils.int32_t
        kind = ir.FunctionType(ir.VoidType(), [cgutils.voidptr_t, number, number, number])
        hint = cgutils.get_or_insert_function(builder.module, kind, "llvm.prefetch.p0")
        address = builder.bitcast(builder.gep(start, [args[1]]), cgutils.voidptr_t)
        builder.call(hint, [address, number(0), number(3), number(1)])  # for reading, to keep, as data

    return types.void(array, types.intp), emit


@intrinsic
def fill(_: Any, number: Any) -> Any:
    """The same number in every lane."""

    def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        first = builder.insert_element(ir.Constant(_VECTOR, None), args[0], cgutils.int32_t(0))
        return builder.shuffle_vector(first, first, ir.Constant(ir.VectorType(cgutils.int32_t, LANES), None))

    return _lanes(types.float32), emit


@intrinsic
def where_above(_: Any, a: Any, b: Any, then: Any, otherwise: Any) -> Any:
    """Lane by lane, `then if a > b else otherwise`."""

    def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        return builder.select(builder.fcmp_ordered(">", *args[:2]), *args[2:])

    return _lanes(_lanes, _lanes, _lanes, _lanes), emit


@intrinsic
def any_above(_: Any, a: Any, b: Any) -> Any:
    """Whether a > b in some lane."""

    def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        bits = builder.bitcast(builder.fcmp_ordered(">", *args), ir.IntType(LANES))
        return builder.icmp_unsigned("!=", bits, bits.type(0))

    return types.boolean(_lanes, _lanes), emit


def _define(symbol: Callable[..., Any], instruction: str) -> None:
    @intrinsic
    def apply(_: Any, a: Any, b: Any) -> Any:
        return _lanes(_lanes, _lanes), lambda context, builder, signature, args: getattr(builder, instruction)(*args)

    overload(symbol)(lambda a, b: (lambda a, b: apply(a, b)) if a == b == _lanes else None)


_define(operator.add, "fadd")
_define(operator.sub, "fsub")
_define(operator.mul, "fmul")
_define(operator.truediv, "fdiv")
