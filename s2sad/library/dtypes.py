"""Types of numbers, and conversions between them."""

from __future__ import annotations

from typing import Any

import numpy as np

from s2sad.frontend import arrays, views
from s2sad.frontend.registry import attribute, implements, intrinsic, method
from s2sad.frontend.scalars import operand_of, promotion_type
from s2sad.frontend.trace import Trace
from s2sad.frontend.ufuncs import dtype_from
from s2sad.frontend.values import Value, is_number, number, number_dtype
from s2sad.ir.operands import F64

_SCALAR_TYPES = (
    *(np.float64, np.float32, np.bool_, np.int64, np.int32, np.int16, np.int8),
    *(np.uint64, np.uint32, np.uint16, np.uint8),
)


@attribute(np.ndarray, "dtype")
def _dtype(t: Trace, a: Value) -> Any:
    return number_dtype(a)


@attribute(np.ndarray, "itemsize", native=False)
def _itemsize(a: Any) -> Any:
    return a.dtype.itemsize


@attribute(np.ndarray, "nbytes", native=False)
def _nbytes(a: Any) -> Any:
    return a.size * a.itemsize


@intrinsic(np.astype)
@method(np.ndarray, "astype")
def _astype(t: Trace, a: Value, dtype: Value, *, copy: Value = True) -> Value:
    wanted = dtype_from(t, dtype) or F64
    if is_number(a):
        return number(operand_of(t, a, wanted), weak=False)
    return views.as_array(t, a, wanted, copy=bool(t.static(copy, "copy")))


def _define_conversion(kind: type) -> None:
    @intrinsic(kind)
    def convert(t: Trace, value: Value = 0, /) -> Value:
        result = _astype(t, value, kind, copy=False)
        return result if arrays.shape_of(result) else arrays.read(t, result)


for _kind in _SCALAR_TYPES:
    _define_conversion(_kind)


@intrinsic(np.result_type)
def _result_type(t: Trace, *arrays_and_dtypes: Value) -> Any:
    def example(value: Value) -> Any:
        if not arrays.is_numeric(value):
            return t.static(value, "a dtype")
        kind = promotion_type(value)
        return kind if isinstance(kind, np.dtype) else kind()

    examples = [example(value) for value in arrays_and_dtypes]
    with t.as_program():
        return np.result_type(*examples)


@implements(np.isscalar)
def _isscalar(element: Any) -> bool:
    return isinstance(element, (int, float, complex, str, bytes, np.generic))


@implements(np.isreal)
def _isreal(x: Any) -> Any:
    return np.ones(np.shape(x), bool)[()]


@implements(np.iscomplex)
def _iscomplex(x: Any) -> Any:
    return ~np.isreal(x)


@implements(np.real_if_close)
def _real_if_close(a: Any, tol: Any = 100) -> Any:
    return np.asarray(a)


@implements(np.iterable)
def _iterable(y: Any) -> bool:
    return y.ndim > 0 if isinstance(y, np.ndarray) else hasattr(type(y), "__iter__")


@method(np.ndarray, "item", native=False)
def _item(a: Any, *index: Any) -> Any:
    a = np.asarray(a)
    if len(index) == 0 and a.size != 1:
        raise ValueError("can only convert an array of size 1 to a Python scalar")
    index = index[0] if len(index) == 1 and isinstance(index[0], tuple) else index
    value = a[index] if len(index) > 1 else a.flat[index[0] if index else 0]
    return {"f": float, "b": bool}.get(a.dtype.kind, int)(value)


@method(np.ndarray, "tolist", native=False)
def _tolist(a: Any) -> Any:
    return [part.tolist() for part in a] if a.ndim else a.item()
