"""A vector of LANES float32 numbers, for kernels whose loops are too short for LLVM to vectorise well.

Kernels get this module as `sre.jit.simd`. Vectors take +, -, * and /, also with a number. The types are LLVM's own, so
they suit any processor.

Loads and stores take C-contiguous float32 arrays, index them as flat, and check no bounds. So the docstring of each
kernel that uses them states the shapes and the padding that its caller must give.
"""

import math
import operator
from collections.abc import Callable
from typing import Any

from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic, models, overload, register_jitable, register_model

from sre.jit import LANES

_VECTOR = ir.VectorType(ir.FloatType(), LANES)
_INT32 = ir.IntType(32)
_LN2 = math.log(2)
_ROUNDER = (
    1.5 * 2**23 + 127
)  # A float32 this large has no fraction, and its lowest bits hold an exponent with its bias.


class Vector(types.Type):
    pass


vector = Vector("Vector")
register_model(Vector)(lambda manager, kind: models.PrimitiveModel(manager, kind, _VECTOR))


def _shuffle(builder: Any, first: Any, second: Any, picks: list[int]) -> Any:
    return builder.shuffle_vector(first, second, ir.Constant(ir.VectorType(_INT32, len(picks)), picks))


def _as_vector(context: Any, builder: Any, value: Any, kind: Any) -> Any:
    if kind == vector:
        return value
    single = builder.insert_element(_VECTOR(None), context.cast(builder, value, kind, types.float32), _INT32(0))
    return _shuffle(builder, single, single, [0] * LANES)


def _address(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
    data = context.make_array(signature.args[0])(context, builder, arguments[0]).data
    return builder.bitcast(builder.gep(data, [arguments[1]]), _VECTOR.as_pointer())


def _is_plain(array: Any) -> bool:
    return bool(array.dtype == types.float32 and array.layout == "C")


@intrinsic
def load(_: Any, array: Any, at: Any) -> Any:
    """array.flat[at : at + LANES], unchecked."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return builder.load(_address(context, builder, signature, arguments), align=4)

    return (vector(array, types.intp), generate) if _is_plain(array) else None


@intrinsic
def store(_: Any, array: Any, at: Any, values: Any) -> Any:
    """array.flat[at : at + LANES] = values, unchecked."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        builder.store(arguments[2], _address(context, builder, signature, arguments), align=4)
        return context.get_dummy_value()

    return (types.none(array, types.intp, vector), generate) if _is_plain(array) else None


@intrinsic
def filled(_: Any, number: Any) -> Any:
    return vector(number), lambda context, builder, _, arguments: _as_vector(context, builder, arguments[0], number)


@intrinsic
def sqrt(_: Any, values: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        kind = ir.FunctionType(arguments[0].type, [arguments[0].type])
        return builder.call(cgutils.get_or_insert_function(builder.module, kind, f"llvm.sqrt.v{LANES}f32"), arguments)

    return vector(vector), generate


@intrinsic
def total(_: Any, values: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        rest = arguments[0]
        while (half := rest.type.count // 2) > 0:
            rest = builder.fadd(*(_shuffle(builder, rest, rest, [*range(at, at + half)]) for at in (0, half)))
        return builder.extract_element(rest, _INT32(0))

    return types.float32(vector), generate


@intrinsic
def store_transposed(_: Any, array: Any, at: Any, rows: Any) -> Any:
    """Store the columns of a tuple of LANES vectors, one after the other, unchecked."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        vectors = [builder.extract_value(arguments[2], row) for row in range(LANES)]
        for bit in (4, 2, 1):  # Swaps this bit of the row's number with the same bit of the column's.
            lower = [lane - bit + LANES if lane & bit else lane for lane in range(LANES)]
            vectors = [
                _shuffle(builder, vectors[row & ~bit], vectors[row | bit], [lane + (row & bit) for lane in lower])
                for row in range(LANES)
            ]
        first = _address(context, builder, signature, arguments)
        for number, column in enumerate(vectors):
            builder.store(column, builder.gep(first, [_INT32(number)]), align=4)
        return context.get_dummy_value()

    return (types.none(array, types.intp, types.UniTuple(vector, LANES)), generate) if _is_plain(array) else None


@intrinsic
def pick(_: Any, signs: Any, positive: Any, otherwise: Any) -> Any:
    """np.where(signs > 0, positive, otherwise)."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return builder.select(builder.fcmp_ordered(">", arguments[0], _VECTOR(None)), *arguments[1:])

    return vector(vector, vector, vector), generate


@intrinsic
def _as_exponents(_: Any, values: Any) -> Any:
    """Moves the lowest bits of each number to where a float has its exponent."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        integers = ir.VectorType(_INT32, LANES)
        return builder.bitcast(builder.shl(builder.bitcast(arguments[0], integers), integers([23] * LANES)), _VECTOR)

    return vector(vector), generate


@register_jitable
def exp(x: Any) -> Any:
    """For |x| < 87: a power of two, times the series of the remainder."""
    rounded = x * (1 / _LN2) + _ROUNDER
    rest = x - (rounded - _ROUNDER) * _LN2
    series = 1 / 6 + rest * (1 / 24 + rest * (1 / 120 + rest * (1 / 720)))
    return (1 + rest * (1 + rest * (0.5 + rest * series))) * _as_exponents(rounded)  # type: ignore[call-arg]


def _binary(result: Any, combine: Callable[[Any, Any, Any], Any]) -> Any:
    @intrinsic
    def operation(_: Any, left: Any, right: Any) -> Any:
        def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
            return combine(builder, *(_as_vector(context, builder, *pair) for pair in zip(arguments, signature.args)))

        return result(left, right), generate

    return operation


def _define(instruction: str, *operators: Any) -> None:
    operation = _binary(vector, lambda builder, a, b: getattr(builder, instruction)(a, b, flags=["contract"]))
    for function in operators:
        overload(function)(lambda a, b: (lambda a, b: operation(a, b)) if vector in (a, b) else None)


def _at_least(builder: Any, values: Any, bounds: Any) -> Any:
    return builder.zext(builder.bitcast(builder.fcmp_ordered(">=", values, bounds), ir.IntType(LANES)), ir.IntType(64))


_define("fadd", operator.add, operator.iadd)
_define("fsub", operator.sub, operator.isub)
_define("fmul", operator.mul, operator.imul)
_define("fdiv", operator.truediv)
maximum = _binary(vector, lambda builder, a, b: builder.select(builder.fcmp_ordered(">", a, b), a, b))
at_least = _binary(types.uint64, _at_least)  # Bit i says whether lane i of the first is at least that of the second.


@intrinsic
def count_bits(_: Any, bits: Any) -> Any:
    return types.int64(types.uint64), lambda context, builder, _, arguments: builder.ctpop(arguments[0])


@intrinsic
def lowest_bit(_: Any, bits: Any) -> Any:
    """Its position; 64 if no bit is set."""
    return types.int64(types.uint64), lambda context, builder, _, arguments: builder.cttz(*arguments, ir.IntType(1)(0))
