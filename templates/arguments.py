"""How the public functions of a standalone module check their arguments."""

import numbers

import numpy as np


def _array(name, value, dtype, shape):
    """The value as an array of this dtype and shape, in which None stands for any length."""
    if type(value) is not np.ndarray or value.dtype.type is not dtype or not value.dtype.isnative:
        # A subclass such as a masked array would lose its meaning, and another float its precision.
        is_plain = type(value) in (np.ndarray, np.memmap) or not isinstance(value, np.ndarray)
        array = np.asarray(value)
        is_whole = array.dtype.kind in "iu" and np.can_cast(array.dtype, dtype)
        if not (is_plain and (is_whole or array.dtype.type is dtype)):
            given = f"{type(value).__name__} of {array.dtype}"
            raise TypeError(f"{name} must be an array of {dtype.__name__}, not {given}")
        value = array.astype(dtype, copy=False)
    actual = value.shape
    fits = len(actual) == len(shape)
    if fits and shape.count(None) < len(shape):
        for axis, length in enumerate(shape):
            fits = fits and (length is None or length == actual[axis])
    if not fits:
        wanted = str(shape).replace("None", "any")
        raise ValueError(f"{name} must have shape {wanted}, not {actual}")
    return value


def _number(name, value, kind):
    """The value as a number of this type."""
    if type(value) is kind:
        return value
    accepted = {"f": numbers.Real, "c": numbers.Complex}.get(np.dtype(kind).kind, numbers.Integral)
    if not isinstance(value, accepted):
        raise TypeError(f"{name} must be {kind.__name__}, not {type(value).__name__}")
    return kind(value)


def _require(condition, text):
    if not condition:
        raise ValueError(f"this function was generated for arguments where {text}")
