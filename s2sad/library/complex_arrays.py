"""Functions of complex arrays. A linear function applies to each part, a product to each pair."""

from __future__ import annotations

from typing import Any

import numpy as np

from s2sad.frontend import registry
from s2sad.frontend.registry import attribute, implements_complex, method
from s2sad.frontend.trace import Trace
from s2sad.frontend.ufuncs import is_complex_dtype
from s2sad.frontend.values import Complex, Value
from s2sad.library.basis import compile_time, refuse
from s2sad.library.complex_basis import component, is_complex, joined, pair, parts

_AFFINE_KEYWORDS = ("out", "initial", "constant_values", "end_values", "prepend", "append")


@compile_time
def _for_part(t: Trace, option: Value) -> Value:
    """An argument that is not data, as the function needs it for one part."""
    if is_complex_dtype(option):
        return np.finfo(option).dtype
    if isinstance(option, (type, np.dtype)):
        t.refuse("this would drop the imaginary part", "Take .real first.")
    return option


def _on_part(function: Any, data: Any, imaginary: bool, args: Any, keywords: Any) -> Any:
    """`function` of one part of the arguments whose positions are in `data`."""
    for name in keywords:
        if name in _AFFINE_KEYWORDS or is_complex(keywords[name]):
            refuse(f"this use of `{name}` is not supported for complex values", "Leave it out.")
    given = []
    for position, value in enumerate(args):
        given.append(component(value, imaginary) if position in data else _for_part(value))
    return function(*given, **{name: _for_part(value) for name, value in keywords.items()})


def linear(function: Any, data: tuple[int, ...] = (0,)) -> Any:
    """The complex form of a function that is linear in the arguments at these positions."""

    def definition(*args: Any, **keywords: Any) -> Any:
        real = _on_part(function, data, False, args, keywords)
        imag = _on_part(function, data, True, args, keywords)
        if len(data) == 1 and is_complex(args[data[0]]) and not isinstance(args[data[0]], list):
            return joined(real, imag)  # which may be views
        return joined(np.array(real), np.array(imag)) if _is_0d(real) else pair(real, imag)

    return definition


def _is_0d(value: Any) -> bool:
    return isinstance(value, np.ndarray) and value.ndim == 0


def _real_valued(function: Any) -> Any:
    """For a function that fills an array with real numbers, whatever its dtype."""

    def definition(*args: Any, **keywords: Any) -> Any:
        real = _on_part(function, (0,), False, args, keywords)
        return joined(real, np.zeros_like(real))

    return definition


def _of_real_part(function: Any) -> Any:
    def definition(z: Any, *args: Any, **keywords: Any) -> Any:
        return function(component(z, False), *args, **keywords)

    return definition


def multilinear(function: Any) -> Any:
    """The complex form of a function that is linear in each array that it is given."""

    def definition(*args: Any, **keywords: Any) -> Any:
        for position in range(len(args)):
            if is_complex(args[position]):
                before, after = args[:position], args[position + 1 :]
                real, imag = parts(args[position])
                a, b = parts(definition(*before, real, *after, **keywords))
                c, d = parts(definition(*before, imag, *after, **keywords))
                return pair(a - d, b + c)
        if "out" in keywords or "dtype" in keywords:
            refuse("`out` and `dtype` are not supported for complex products", "Leave them out.")
        return function(*args, **keywords)

    return definition


def _method_named(name: str) -> Any:
    def call(x: Any, *args: Any, **keywords: Any) -> Any:
        return getattr(x, name)(*args, **keywords)

    return call


def _attribute_named(name: str) -> Any:
    def read(x: Any) -> Any:
        return getattr(x, name)

    return read


_LINEAR = """array asarray asanyarray ascontiguousarray copy zeros_like empty_like sum mean cumsum
    average trace diff trapezoid reshape ravel transpose permute_dims matrix_transpose swapaxes
    moveaxis squeeze expand_dims atleast_1d atleast_2d broadcast_to flip fliplr flipud rot90 roll
    tile repeat take take_along_axis diag diagonal diagflat tril triu pad delete concatenate stack
    hstack vstack dstack column_stack block split array_split""".split()
_PRODUCTS = "matmul dot inner outer kron tensordot einsum convolve cross".split()
_METHODS = """copy astype sum mean cumsum trace reshape ravel flatten transpose swapaxes squeeze
    repeat take diagonal""".split()

for _function in (*(getattr(np, name) for name in _LINEAR), np.fft.fftshift, np.fft.ifftshift):
    implements_complex(_function)(linear(_function))
for _function, _data in {
    np.append: (0, 1),
    np.linspace: (0, 1),
    np.where: (1, 2),
    np.full: (1,),
    np.full_like: (0, 1),
    np.interp: (2,),
}.items():
    implements_complex(_function)(linear(_function, _data))
for _function in (np.zeros, np.empty, np.ones, np.ones_like, np.eye, np.identity, np.arange):
    implements_complex(_function)(_real_valued(_function))
for _name in _PRODUCTS:
    implements_complex(getattr(np, _name))(multilinear(getattr(np, _name)))
for _name in ("shape", "ndim", "size"):
    implements_complex(getattr(np, _name))(_of_real_part(getattr(np, _name)))
    attribute(Complex, _name, native=False)(_of_real_part(getattr(np, _name)))
for _name in _METHODS:
    method(Complex, _name, native=False)(linear(_method_named(_name)))
for _name in ("T", "mT"):
    attribute(Complex, _name, native=False)(linear(_attribute_named(_name)))
method(Complex, "dot", native=False)(registry.COMPLEX[np.dot])


@attribute(Complex, "real")
def _real(t: Trace, z: Complex) -> Value:
    return z.real


@attribute(Complex, "imag")
def _imag(t: Trace, z: Complex) -> Value:
    return z.imag


@attribute(Complex, "dtype", native=False)
def _dtype(z: Any) -> Any:
    return np.result_type(np.asarray(z.real).dtype, 1j)


@method(Complex, "fill", native=False)
def _fill(z: Any, value: Any) -> None:
    z[...] = value


@method(Complex, "item", native=False)
def _item(z: Any, *index: Any) -> Any:
    return complex(z.real.item(*index), z.imag.item(*index))


@implements_complex(np.vdot)
def _vdot(a: Any, b: Any) -> Any:
    return np.dot(np.conjugate(np.ravel(a)), np.ravel(b))


@implements_complex(np.cumprod)
@method(Complex, "cumprod", native=False)
def _cumprod(a: Any, axis: Any = None) -> Any:
    result = np.array(np.ravel(a) if axis is None else a)
    along = np.moveaxis(result, axis or 0, 0)
    for i in range(1, len(along)):
        along[i] = along[i - 1] * along[i]
    return result


@implements_complex(np.prod)
@method(Complex, "prod", native=False)
def _prod(a: Any, axis: Any = None) -> Any:
    factors = np.ravel(a) if axis is None else np.moveaxis(a, axis, 0)
    result = np.ones(factors.shape[1:], factors.dtype)[()]
    for factor in factors:
        result = result * factor
    return result


@implements_complex(np.var)
@method(Complex, "var", native=False)
def _var(a: Any, axis: Any = None, *, ddof: Any = 0, keepdims: Any = False) -> Any:
    return sum(np.var(part, axis, ddof=ddof, keepdims=keepdims) for part in parts(a))


@implements_complex(np.std)
@method(Complex, "std", native=False)
def _std(a: Any, axis: Any = None, *, ddof: Any = 0, keepdims: Any = False) -> Any:
    return np.sqrt(_var(a, axis, ddof=ddof, keepdims=keepdims))


@implements_complex(np.polyval)
def _polyval(p: Any, x: Any) -> Any:
    x = np.asarray(x)
    result = np.zeros_like(x)[()]
    for coefficient in p:
        result = result * x + coefficient
    return result


@implements_complex(np.linalg.norm)
def _norm(x: Any, ord: Any = None, axis: Any = None, keepdims: Any = False) -> Any:
    of_matrix = isinstance(axis, tuple) or (axis is None and np.ndim(x) == 2)
    if of_matrix and ord in (2, -2, "nuc"):
        refuse("this norm of a complex matrix is not supported", "Use the Frobenius norm.")
    return np.linalg.norm(np.abs(x), ord, axis=axis, keepdims=keepdims)
