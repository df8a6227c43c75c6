"""What plain definitions use to take complex values apart and to put them together."""

from __future__ import annotations

from typing import Any

import numpy as np

from s2sad.frontend import arrays, containers, iteration, values, views
from s2sad.frontend.layouts import holds_complex
from s2sad.frontend.scalars import operand_of, result_type
from s2sad.frontend.trace import Trace
from s2sad.frontend.values import Array, Complex, List, Value, is_weak, number, number_dtype
from s2sad.ir.operands import F32, F64, constant
from s2sad.library.basis import compile_time


@compile_time
def is_complex(t: Trace, value: Value) -> bool:
    return holds_complex(t, value)


@compile_time
def pair(t: Trace, real: Value, imag: Value) -> Complex:
    """A fresh complex value. The parts are broadcast, and converted to one floating type."""
    dtype = F32 if result_type(real, imag) == F32 else F64
    weak = is_weak(real) and is_weak(imag)

    def part(which: int) -> Value:
        def element(*items: Value) -> Value:
            return number(operand_of(t, items[which], dtype), weak)

        return arrays.elementwise(t, element, real, imag)

    return Complex(part(0), part(1))


@compile_time
def joined(t: Trace, real: Value, imag: Value) -> Value:
    """Parts that already agree in shape and type, without a copy; or sequences of such."""
    if not isinstance(real, (tuple, List)):
        return Complex(real, imag)
    pairs = zip(iteration.listed(t, real), iteration.listed(t, imag), strict=True)
    items = tuple(t.call(joined, *both) for both in pairs)
    return containers.new_list(t, items) if isinstance(real, List) else items


@compile_time
def parts(t: Trace, value: Value) -> tuple[Value, Value]:
    """The real and imaginary parts of anything that NumPy takes as an operand."""
    if not values.is_complex(value) and holds_complex(t, value):
        value = t.call(np.array, value)
    if values.is_complex(value):
        return value.real, value.imag
    return views.as_operand(t, value), 0.0


@compile_time
def _zero_like(t: Trace, value: Value) -> Value:
    value = views.as_operand(t, value)
    if isinstance(value, Array):
        return arrays.new_array(t, value.dtype, value.shape, zeroed=True)
    return number(constant(0, number_dtype(value)), is_weak(value))


def component(value: Any, imaginary: bool) -> Any:
    """One part of a number, an array or a nested sequence, in the shape of the whole."""
    if isinstance(value, (list, tuple)):
        return [component(item, imaginary) for item in value]
    if is_complex(value):
        return value.imag if imaginary else value.real
    return _zero_like(value) if imaginary else value
