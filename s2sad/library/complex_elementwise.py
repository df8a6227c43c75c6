"""Complex arithmetic and elementary functions, written on real and imaginary parts."""

from __future__ import annotations

import cmath
from typing import Any

import numpy as np

from s2sad.frontend.registry import attribute, implements, implements_complex, method
from s2sad.frontend.values import Complex
from s2sad.library.basis import is_known
from s2sad.library.complex_basis import component, is_complex, pair, parts

# ---- parts


@implements(complex)
def _complex(real: Any = 0.0, imag: Any = None) -> Any:
    a, b = parts(real)
    if imag is None:
        return pair(float(a), float(b))
    c, d = parts(imag)
    return pair(float(a - d), float(b + c if is_complex(real) else c))


@implements(np.complex128)
@implements_complex(np.complex128)
def _complex128(value: Any = 0.0) -> Any:
    return np.array(value, complex)[()]


@implements(np.real)
@implements_complex(np.real)
@attribute(np.ndarray, "real", native=False)
def _real(val: Any) -> Any:
    return parts(val)[0]


@implements(np.imag)
@implements_complex(np.imag)
@attribute(np.ndarray, "imag", native=False)
def _imag(val: Any) -> Any:
    return parts(val)[1] if is_complex(val) else component(parts(val)[0], True)


@implements_complex(np.conjugate)
@method(Complex, "conj", "conjugate", native=False)
def _conjugate(z: Any) -> Any:
    a, b = parts(z)
    return pair(a, -b)


@method(np.ndarray, "conj", "conjugate", native=False)
def _real_conjugate(x: Any) -> Any:
    return x


@implements_complex(np.absolute)
def _absolute(z: Any) -> Any:
    return np.hypot(*parts(z))


@implements(np.angle, cmath.phase)
@implements_complex(np.angle)
def _angle(z: Any, deg: Any = False) -> Any:
    a, b = parts(z)
    return np.arctan2(b, a) * (180 / np.pi) if deg else np.arctan2(b, a)


@implements(np.iscomplexobj)
@implements_complex(np.iscomplexobj)
def _iscomplexobj(x: Any) -> Any:
    return is_complex(x)


@implements(np.isrealobj)
@implements_complex(np.isrealobj)
def _isrealobj(x: Any) -> Any:
    return not is_complex(x)


# ---- arithmetic. A real operand keeps its imaginary zero, whose sign selects the side of a cut.


@implements_complex(np.add)
def _add(x: Any, y: Any) -> Any:
    (a, b), (c, d) = parts(x), parts(y)
    return pair(a + c, b + d)


@implements_complex(np.subtract)
def _subtract(x: Any, y: Any) -> Any:
    (a, b), (c, d) = parts(x), parts(y)
    return pair(a - c, b - d)


@implements_complex(np.negative)
def _negative(z: Any) -> Any:
    a, b = parts(z)
    return pair(-a, -b)


@implements_complex(np.positive)
def _positive(z: Any) -> Any:
    return pair(*parts(z))


@implements_complex(np.multiply)
def _multiply(x: Any, y: Any) -> Any:
    (a, b), (c, d) = parts(x), parts(y)
    return pair(a * c - b * d, a * d + b * c)


@implements_complex(np.square)
def _square(z: Any) -> Any:
    return _multiply(z, z)


def _pick(test: Any, yes: Any, no: Any) -> Any:
    """`np.where`, except that Python numbers stay Python numbers."""
    return (yes if test else no) if isinstance(test, bool) else np.where(test, yes, no)


@implements_complex(np.divide)
def _divide(x: Any, y: Any) -> Any:
    """Smith's method, which squares nothing and so does not overflow early."""
    (a, b), (c, d) = parts(x), parts(y)
    if not is_complex(y):
        return pair(a / c, b / c)
    wide = abs(c) >= abs(d)
    large, small = _pick(wide, c, d), _pick(wide, d, c)
    ratio = small / large
    scale = large + small * ratio
    u, v = _pick(wide, 1.0, ratio), _pick(wide, ratio, 1.0)
    return pair((a * u + b * v) / scale, (b * u - a * v) / scale)


@implements_complex(np.reciprocal)
def _reciprocal(z: Any) -> Any:
    return _divide(1.0, z)


@implements_complex(np.power)
def _power(z: Any, w: Any) -> Any:
    if is_known(w) and not is_complex(w) and abs(w) < 100 and w == int(w):
        return _whole_power(z, int(w))
    if is_known(w) and w == 0.5:
        return _sqrt(z)
    z = pair(*parts(z))
    at_zero = z == 0
    away = _exp(w * _log(np.where(at_zero, 1.0, z)))
    return np.where(at_zero, np.where(w == 1, z, w == 0), away)


def _whole_power(z: Any, n: int) -> Any:
    if n < 0:
        return _reciprocal(_whole_power(z, -n))
    if n < 2:
        return _positive(z) if n else np.ones_like(z)[()]
    half = _square(_whole_power(z, n // 2))
    return half * z if n % 2 else half


# ---- tests


@implements_complex(np.equal)
def _equal(x: Any, y: Any) -> Any:
    (a, b), (c, d) = parts(x), parts(y)
    return (a == c) & (b == d)


@implements_complex(np.not_equal)
def _not_equal(x: Any, y: Any) -> Any:
    return np.logical_not(_equal(x, y))


@implements(cmath.isfinite)
@implements_complex(np.isfinite)
def _isfinite(z: Any) -> Any:
    a, b = parts(z)
    return np.isfinite(a) & np.isfinite(b)


@implements(cmath.isnan)
@implements_complex(np.isnan)
def _isnan(z: Any) -> Any:
    a, b = parts(z)
    return np.isnan(a) | np.isnan(b)


@implements(cmath.isinf)
@implements_complex(np.isinf)
def _isinf(z: Any) -> Any:
    a, b = parts(z)
    return np.isinf(a) | np.isinf(b)


# ---- elementary functions


@implements_complex(np.exp)
def _exp(z: Any) -> Any:
    a, b = parts(z)
    size = np.exp(a)
    return pair(size * np.cos(b), size * np.sin(b))


@implements_complex(np.expm1)
def _expm1(z: Any) -> Any:
    a, b = parts(z)
    return pair(np.expm1(a) * np.cos(b) - 2 * np.sin(b / 2) ** 2, np.exp(a) * np.sin(b))


@implements_complex(np.log)
def _log(z: Any) -> Any:
    return pair(np.log(_absolute(z)), _angle(z))


@implements_complex(np.log1p)
def _log1p(z: Any) -> Any:
    a, b = parts(z)
    return _log(pair(1 + a, b))


@implements_complex(np.log10)
def _log10(z: Any) -> Any:
    return _log(z) / float(np.log(10))


@implements_complex(np.log2)
def _log2(z: Any) -> Any:
    return _log(z) / float(np.log(2))


@implements_complex(np.sqrt)
def _sqrt(z: Any) -> Any:
    """Without `abs`, whose slope of 0 would be wrong on the axes."""
    a, b = parts(z)
    right, side = a >= 0, np.copysign(1, b)
    large = np.sqrt((np.hypot(a, b) + np.where(right, a, -a)) / 2)
    small = np.where(large == 0, b, b / (2 * large))
    return pair(np.where(right, large, side * small), np.where(right, small, side * large))


@implements_complex(np.sinh)
def _sinh(z: Any) -> Any:
    a, b = parts(z)
    return pair(np.sinh(a) * np.cos(b), np.cosh(a) * np.sin(b))


@implements_complex(np.cosh)
def _cosh(z: Any) -> Any:
    a, b = parts(z)
    return pair(np.cosh(a) * np.cos(b), np.sinh(a) * np.sin(b))


@implements_complex(np.tanh)
def _tanh(z: Any) -> Any:
    a, b = parts(z)
    u, v = np.tanh(a), np.tan(b)
    return pair(u, v) / pair(1.0, u * v)


def _turned(z: Any, quarters: int) -> Any:
    """`z` times i or -i, exactly."""
    a, b = parts(z)
    return pair(-b, a) if quarters == 1 else pair(b, -a)


@implements_complex(np.sin)
def _sin(z: Any) -> Any:
    return _turned(_sinh(_turned(z, 1)), -1)


@implements_complex(np.cos)
def _cos(z: Any) -> Any:
    return _cosh(_turned(z, 1))


@implements_complex(np.tan)
def _tan(z: Any) -> Any:
    return _turned(_tanh(_turned(z, 1)), -1)


def _roots_about_one(z: Any) -> Any:
    """The roots of 1 - z and 1 + z, from which Kahan's inverse functions get their cuts."""
    a, b = parts(z)
    return _sqrt(pair(1 - a, -b)), _sqrt(pair(1 + a, b))


@implements_complex(np.arcsin)
def _arcsin(z: Any) -> Any:
    below, above = _roots_about_one(z)
    turn = np.arctan2(np.real(z), (below * above).real)
    return pair(turn, np.arcsinh((below.conjugate() * above).imag))


@implements_complex(np.arccos)
def _arccos(z: Any) -> Any:
    below, above = _roots_about_one(z)
    turn = 2 * np.arctan2(below.real, above.real)
    return pair(turn, np.arcsinh((above.conjugate() * below).imag))


@implements_complex(np.arcsinh)
def _arcsinh(z: Any) -> Any:
    return _turned(_arcsin(_turned(z, 1)), -1)


@implements_complex(np.arccosh)
def _arccosh(z: Any) -> Any:
    a, b = parts(z)
    below, above = _sqrt(pair(a - 1, b)), _sqrt(pair(a + 1, b))
    turn = 2 * np.arctan2(below.imag, above.real)
    return pair(np.arcsinh((below.conjugate() * above).real), turn)


@implements_complex(np.arctanh)
def _arctanh(z: Any) -> Any:
    a, b = parts(z)
    real = np.log1p(4 * a / ((1 - a) ** 2 + b * b)) / 4
    return pair(real, np.arctan2(2 * b, (1 - a) * (1 + a) - b * b) / 2)


@implements_complex(np.arctan)
def _arctan(z: Any) -> Any:
    return _turned(_arctanh(_turned(z, 1)), -1)


# ---- cmath


def _define(function: Any, ufunc: np.ufunc) -> None:
    @implements(function)
    def definition(z: Any) -> Any:
        return complex(ufunc(complex(z)))


for _name in "exp log10 sqrt sin cos tan sinh cosh tanh".split():
    _define(getattr(cmath, _name), getattr(np, _name))
for _name in "sin cos tan sinh cosh tanh".split():
    _define(getattr(cmath, f"a{_name}"), getattr(np, f"arc{_name}"))


@implements(cmath.log)
def _cmath_log(z: Any, base: Any = None) -> Any:
    return complex(_log(complex(z)) if base is None else _log(complex(z)) / _log(complex(base)))


@implements(cmath.polar)
def _polar(z: Any) -> Any:
    return float(_absolute(z)), float(_angle(z))


@implements(cmath.rect)
def _rect(r: Any, phi: Any) -> Any:
    return complex(r * np.cos(phi), r * np.sin(phi))
