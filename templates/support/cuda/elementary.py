"""Scalar operations, each in the precision of its operands."""

import importlib.util

import numba
import numpy as np
import scipy.special
from numba import cuda


def require_package(module, name):
    if importlib.util.find_spec(module) is None:
        raise ImportError(f"the CUDA target needs {name}: pip install 's2sad[cuda]'")


def is_simulated():
    if not numba.config.ENABLE_CUDASIM:
        require_package("numba_cuda", "numba-cuda")
    return bool(numba.config.ENABLE_CUDASIM)


SIMULATED = is_simulated()


def device_function(function):
    return function if numba.config.ENABLE_CUDASIM else cuda.jit(device=True)(function)


def from_libdevice(name, simulated):
    """NVIDIA's function of that name. The simulator runs NumPy's or SciPy's."""
    if SIMULATED:
        return simulated
    from numba.cuda import extending, libdevice

    def function(*args):
        raise TypeError(f"{name} runs only in a kernel")

    @extending.overload(function)
    def by_precision(*args):
        chosen = getattr(libdevice, name + "f" * (args[0].bitwidth == 32))
        return lambda *args: chosen(*args)

    return function


sqrt = from_libdevice("sqrt", np.sqrt)
cbrt = from_libdevice("cbrt", np.cbrt)
exp = from_libdevice("exp", np.exp)
exp2 = from_libdevice("exp2", np.exp2)
expm1 = from_libdevice("expm1", np.expm1)
log = from_libdevice("log", np.log)
log2 = from_libdevice("log2", np.log2)
log10 = from_libdevice("log10", np.log10)
log1p = from_libdevice("log1p", np.log1p)
power = from_libdevice("pow", np.power)
hypot = from_libdevice("hypot", np.hypot)
fmod = from_libdevice("fmod", np.fmod)
floor = from_libdevice("floor", np.floor)
ceil = from_libdevice("ceil", np.ceil)
trunc = from_libdevice("trunc", np.trunc)
rint = from_libdevice("rint", np.rint)
copysign = from_libdevice("copysign", np.copysign)
sin = from_libdevice("sin", np.sin)
cos = from_libdevice("cos", np.cos)
tan = from_libdevice("tan", np.tan)
arcsin = from_libdevice("asin", np.arcsin)
arccos = from_libdevice("acos", np.arccos)
arctan = from_libdevice("atan", np.arctan)
arctan2 = from_libdevice("atan2", np.arctan2)
sinh = from_libdevice("sinh", np.sinh)
cosh = from_libdevice("cosh", np.cosh)
tanh = from_libdevice("tanh", np.tanh)
arcsinh = from_libdevice("asinh", np.arcsinh)
arccosh = from_libdevice("acosh", np.arccosh)
arctanh = from_libdevice("atanh", np.arctanh)
erf = from_libdevice("erf", scipy.special.erf)
erfc = from_libdevice("erfc", scipy.special.erfc)
erfcx = from_libdevice("erfcx", scipy.special.erfcx)
gammaln = from_libdevice("lgamma", scipy.special.gammaln)
scipy_erfinv = from_libdevice("erfinv", scipy.special.erfinv)
scipy_erfcinv = from_libdevice("erfcinv", scipy.special.erfcinv)
scipy_j0 = from_libdevice("j0", scipy.special.j0)
scipy_j1 = from_libdevice("j1", scipy.special.j1)
scipy_y0 = from_libdevice("y0", scipy.special.y0)
scipy_y1 = from_libdevice("y1", scipy.special.y1)


@device_function
def chain(a, b):
    """A product in which an exact zero beats an infinity or NaN."""
    product = a * b
    zero = type(product)(0)
    return zero if (a == zero) | (b == zero) else product


@device_function
def maximum(a, b):
    return a if (a > b) | (a != a) else b


@device_function
def minimum(a, b):
    return a if (a < b) | (a != a) else b


@device_function
def sign(x):
    zero = type(x)(0)
    return type(x)(1) if x > zero else type(x)(-1) if x < zero else abs(x)


@device_function
def isnan(x):
    return x != x


@device_function
def isinf(x):
    return abs(x) == type(x)(np.inf)


@device_function
def isfinite(x):
    return abs(x) < type(x)(np.inf)


@device_function
def signbit(x):
    return copysign(type(x)(1), x) < type(x)(0)


@device_function
def int_power(base, exponent):
    power = type(base)(1)
    while exponent > 0:
        if exponent & 1:
            power = type(base)(power * base)
        base, exponent = type(base)(base * base), type(exponent)(exponent // 2)
    return power


@device_function
def expit(x):
    one = type(x)(1)
    return one / (one + exp(-x))


@device_function
def logaddexp(a, b):
    gap = type(a)(0) if a == b else abs(a - b)
    return maximum(a, b) + log1p(exp(-gap))


@device_function
def digamma(argument):
    """The asymptotic series, after a reflection and steps up to where it is accurate."""
    x, total = np.float64(argument), 0.0
    if x <= 0:
        if x == floor(x):
            return type(argument)(copysign(np.inf, -x) if x == 0 else np.nan)
        x, total = 1 - x, -np.pi / tan(np.pi * (x - rint(x)))
    while x < 16:
        x, total = x + 1, total - 1 / x
    r = 1 / (x * x)
    series = r * (1 / 12 - r * (1 / 120 - r * (1 / 252 - r * (1 / 240 - r / 132))))
    return type(argument)(total + log(x) - 0.5 / x - series)
