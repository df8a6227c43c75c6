"""Universal functions: elementwise calls, and the reductions that they define."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

import numpy as np

from s2sad.frontend import arrays, indexing, registry
from s2sad.frontend.scalars import apply, operand_of, operation_of, promotion_type
from s2sad.frontend.trace import Trace
from s2sad.frontend.values import Array, Native, Scalar, Shape, Value, is_weak, number
from s2sad.frontend.views import as_array, as_operand, axes_from
from s2sad.ir.nodes import Buffer, Slab
from s2sad.ir.operands import BOOL, F32, F64, INT, DType, constant


def is_supported(ufunc: Any) -> bool:
    return isinstance(ufunc, np.ufunc) and (ufunc in registry.UFUNCS or bool(operation_of(ufunc)))


def is_complex_dtype(value: Value) -> bool:
    if isinstance(value, type):
        return issubclass(value, (complex, np.complexfloating))
    if isinstance(value, str):
        return value in ("complex", "complex64", "complex128", "c8", "c16", "cdouble")
    return isinstance(value, np.dtype) and value.kind == "c"


def dtype_from(t: Trace, value: Value) -> DType | None:
    if value is None:
        return None
    name = t.static(value, "a dtype")
    with t.as_program():
        dtype: DType = np.dtype(name)
    if dtype.kind not in "biuf" or (dtype.kind == "f" and dtype not in (F32, F64)):
        t.refuse(f"arrays of {dtype} are not supported", "Use float64, float32, integers or bool.")
    return dtype


def kernel(
    t: Trace, ufunc: np.ufunc, values: list[Value], dtype: DType | None = None
) -> tuple[Callable[..., Value], DType]:
    """The ufunc on single elements of these operands, and the dtype of its result."""
    kinds = [promotion_type(value) for value in values]
    if all(map(is_weak, values)):
        kinds = [np.dtype(kind) for kind in kinds]
    with t.as_program():
        signature: Any = {} if dtype is None else {"signature": (None,) * ufunc.nin + (dtype,)}
        resolved = ufunc.resolve_dtypes((*kinds, *[None] * ufunc.nout), **signature)
    *inputs, output = (
        F32 if d == np.float16 else np.dtype(d.str) for d in resolved[: ufunc.nin + 1]
    )
    if ufunc.__name__ in ("less", "less_equal", "greater", "greater_equal", "equal", "not_equal"):
        inputs = [INT if d.kind in "iuO" and d.itemsize < 8 or d.kind == "O" else d for d in inputs]
        if any(type(value) is int and value < 0 for value in values):
            inputs = [F64 if d == np.uint64 else d for d in inputs]

    def element(*items: Value) -> Value:
        operands = [operand_of(t, item, d) for item, d in zip(items, inputs, strict=True)]
        if ufunc not in registry.UFUNCS:
            return number(apply(t, str(operation_of(ufunc)), operands), weak=False)
        result = t.call(registry.UFUNCS[ufunc], *(number(x, weak=False) for x in operands))
        return number(operand_of(t, result, output), weak=False)

    return element, output


def call(t: Trace, ufunc: np.ufunc, *args: Value, **options: Value) -> Value:
    out, where = options.pop("out", (*args[ufunc.nin :], None)[0]), options.pop("where", True)
    dtype = dtype_from(t, options.pop("dtype", None))
    if options:
        t.refuse(f"{ufunc.__name__} does not take {', '.join(options)} here", "Leave it out.")
    if len(args) < ufunc.nin:
        t.fail(TypeError(f"{ufunc.__name__}() takes {ufunc.nin} arguments"))
    values = [as_operand(t, value) for value in args[: ufunc.nin]]
    element, result_dtype = kernel(t, ufunc, values, dtype)
    if (out := out[0] if isinstance(out, tuple) else out) is None:
        return arrays.elementwise(t, element, *values)
    if not np.can_cast(result_dtype, out.dtype, "same_kind"):
        t.fail(
            TypeError(f"cannot cast the {result_dtype} result of {ufunc.__name__} to {out.dtype}")
        )
    if ufunc in (np.add, np.subtract) and values[0] is out and where is True:
        if result_dtype == out.dtype != BOOL and out.dtype.kind != "u":
            term = as_array(t, values[1], out.dtype) if isinstance(values[1], Array) else values[1]
            term = (
                term if isinstance(term, Array) else number(operand_of(t, term, out.dtype), False)
            )
            arrays.assign(t, out, term if ufunc is np.add else call(t, np.negative, term), "add")
            return out
    result = arrays.elementwise(t, element, *values)
    arrays.assign(t, out, result if where is True else t.call(np.where, where, result, out))
    return out


def _at(t: Trace, ufunc: np.ufunc, array: Array, key: Value, *given: Value) -> None:
    values = [as_operand(t, value) for value in given]
    chosen = indexing.select(t, array, key, for_writing=True)
    if isinstance(chosen, Array):
        call(t, ufunc, chosen, *values, out=chosen)
        return
    element, dtype = kernel(t, ufunc, [array, *values])

    def put(index: Shape, item: Value) -> None:
        if ufunc is np.add and dtype == array.dtype != BOOL:
            arrays.write(t, chosen.base, index, item, "add")
        else:
            old = arrays.read(t, chosen.base, index)
            arrays.write(t, chosen.base, index, element(old, *[item][: len(values)]))

    indexing.scatter(t, chosen, values[0] if values else 0, put)


def _outer(t: Trace, ufunc: np.ufunc, first: Value, second: Value) -> Value:
    first, second = as_array(t, first), as_array(t, second)
    return call(t, ufunc, indexing.get_item(t, first, (..., *[None] * second.ndim)), second)


def _accumulate(
    t: Trace, ufunc: np.ufunc, array: Value, axis: Value = 0, dtype: Value = None
) -> Value:
    source = as_array(t, array)
    (axis,) = axes_from(t, axis, source.ndim)
    result = arrays.copy(t, source, _total_dtype(t, ufunc, source, dtype))
    element, _ = kernel(t, ufunc, [result, result])
    with (
        arrays.elements(t, source.shape[:axis]) as outer,
        t.b.loop(source.shape[axis], 1, independent=False) as i,
        arrays.elements(t, source.shape[axis + 1 :]) as inner,
    ):
        if source.shape[axis] not in (0, 1):
            before, now = (arrays.read(t, result, (*outer, k, *inner)) for k in (i - 1, i))
            arrays.write(t, result, (*outer, i, *inner), element(before, now))
    return result


def _total_dtype(t: Trace, ufunc: np.ufunc, source: Array, dtype: Value) -> DType:
    with t.as_program():
        found: DType = ufunc.reduce(np.ones(1, source.dtype), dtype=dtype_from(t, dtype)).dtype
    return np.dtype(found.str)


class _Reduction:
    """Loops over an array in memory order, with one total for each index of the kept axes."""

    def __init__(self, t: Trace, source: Array, axes: tuple[int, ...]) -> None:
        self.t, self.source, self.axes = t, source, axes

    def kept(self, index: Shape) -> Shape:
        return tuple(i for axis, i in enumerate(index) if axis not in self.axes)

    def totals(self, dtype: DType, start: Any = 0, name: str = "") -> Buffer:
        buffer = self.t.b.alloc(dtype, self.kept(self.source.shape), name, zeroed=start == 0)
        if start != 0:
            self.t.b.fill(Slab(buffer), constant(start, dtype))
        return buffer

    def accumulate(self, totals: Buffer, combine: str, term: Callable[[Any, Shape], Any]) -> Buffer:
        t = self.t
        with arrays.elements(t, self.source.shape) as index:
            value = term(arrays.read(t, self.source, index).operand, self.kept(index))
            t.b.store(totals, self.kept(index), t.b.cast(value, totals.dtype), combine)
        return totals

    def sum(self, dtype: DType) -> Array:
        # Single precision is summed in double, which is at least as accurate as NumPy's pairs.
        totals = self.totals(F64 if dtype == F32 else dtype, name="total")
        self.accumulate(totals, "add", lambda x, _: self.t.b.cast(x, dtype))
        return as_array(self.t, arrays.whole(totals), dtype)

    def count(self, of_true: bool) -> Array:
        b = self.t.b

        def term(x: Any, _: Shape) -> Any:
            return b.cast(x, BOOL) if of_true else b.let("not", b.cast(x, BOOL))

        return arrays.whole(self.accumulate(self.totals(INT, name="count"), "add", term))

    def extreme(self, op: str, may_be_empty: bool) -> Array:
        """The value comes from one sweep; its derivative is the mean of those that tie."""
        t, b, dtype = self.t, self.t.b, self.source.dtype
        for axis in () if may_be_empty else self.axes:
            problem = ValueError(
                f"zero-size array to reduction operation {op} which has no identity"
            )
            t.require(b.let("lt", 0, self.source.shape[axis]), problem)
        if dtype.kind != "f":
            start = np.iinfo(dtype).min if op == "maximum" else np.iinfo(dtype).max
            return arrays.whole(self.accumulate(self.totals(dtype, start), op[:3], lambda x, _: x))
        best = self.totals(dtype, -np.inf if op == "maximum" else np.inf, op[:3] + "imum")
        self.accumulate(best, op, lambda x, _: b.let("detach", x))

        def if_tied(x: Any, at: Shape, value: Any) -> Any:
            return b.let("select", b.let("eq", x, b.load(best, at)), value, constant(0, dtype))

        ties, tied = self.totals(dtype, name="ties"), self.totals(dtype, name="tied")
        self.accumulate(ties, "add", lambda x, at: if_tied(x, at, constant(1, dtype)))
        self.accumulate(tied, "add", lambda x, at: if_tied(x, at, x))

        def result(at: Shape) -> Value:
            mean = b.let("div", b.load(tied, at), b.load(ties, at))
            return Scalar(b.let("graft", b.load(best, at), mean), False)

        return arrays.tabulate(t, best.shape, result)

    def fold(self, ufunc: np.ufunc, dtype: DType) -> Array:
        t = self.t
        if ufunc.identity is None:
            t.refuse(f"{ufunc.__name__}.reduce is not supported", "Write it as a loop.")
        result = arrays.whole(self.totals(dtype, ufunc.identity))
        element, _ = kernel(t, ufunc, [result, result])
        with arrays.elements(t, self.source.shape, independent=False) as index:
            old, item = arrays.read(t, result, self.kept(index)), arrays.read(t, self.source, index)
            arrays.write(t, result, self.kept(index), element(old, item))
        return result


def reduce(
    t: Trace,
    ufunc: np.ufunc,
    array: Value,
    axis: Value = 0,
    dtype: Value = None,
    out: Value = None,
    keepdims: Value = False,
    initial: Value = None,
    where: Value = True,
) -> Value:
    source = as_array(t, array)
    if where is not True:
        filler = ufunc.identity if initial is None or ufunc.identity is not None else initial
        source = t.call(np.where, where, source, filler)
    axes = axes_from(t, axis, source.ndim)
    reduction, total = _Reduction(t, source, axes), _total_dtype(t, ufunc, source, dtype)
    result: Value
    if total == BOOL and ufunc in (np.logical_or, np.maximum, np.add):
        result = call(t, np.greater, reduction.count(True), 0)
    elif total == BOOL and ufunc in (np.logical_and, np.minimum, np.multiply):
        result = call(t, np.equal, reduction.count(False), 0)
    elif ufunc is np.add:
        result = reduction.sum(total)
    elif ufunc in (np.maximum, np.minimum):
        result = reduction.extreme(ufunc.__name__, initial is not None)
    else:
        result = reduction.fold(ufunc, total)
    if initial is not None:
        result = call(t, ufunc, result, initial)
    if t.static(keepdims, "keepdims") and source.ndim:
        key = tuple(None if axis in axes else slice(None) for axis in range(source.ndim))
        result = indexing.get_item(t, as_array(t, result), key)
    if out is not None:
        arrays.assign(t, out, result)
        return out
    return result if arrays.shape_of(result) else arrays.read(t, result)


def method_of(ufunc: np.ufunc, name: str) -> Native | None:
    run: Any = {"reduce": reduce, "accumulate": _accumulate, "outer": _outer, "at": _at}.get(name)
    return run and Native(lambda t, *args, **keywords: run(t, ufunc, *args, **keywords))
