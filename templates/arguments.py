"""How the public functions of a standalone module check their arguments."""

import numbers

import numpy as np
from numpy import ndarray


def _array(name, value, dtype, ndim):
    """The value as an array of this dtype, with this many axes."""
    if type(value) is ndarray and value.dtype is dtype and value.ndim == ndim:
        return value
    # A subclass such as a masked array would lose its meaning, and another float its precision.
    is_plain = type(value) in (ndarray, np.memmap) or not isinstance(value, ndarray)
    array = np.asarray(value)
    is_whole = array.dtype.kind in "iu" and np.can_cast(array.dtype, dtype)
    if not (is_plain and (is_whole or np.can_cast(array.dtype, dtype, "equiv"))):
        given = f"{type(value).__name__} of {array.dtype}"
        raise TypeError(f"{name} must be an array of {dtype}, not {given}")
    if array.ndim != ndim:
        raise ValueError(f"{name} must be {ndim}-dimensional, not of shape {array.shape}")
    return array.astype(dtype, copy=False)


def _wrong_shape(name, array, wanted):
    return ValueError(f"{name} must have shape {wanted}, not {array.shape}")


def _number(name, value, kind):
    """The value as a number of this type."""
    if type(value) is kind:
        return value
    accepted = {"f": numbers.Real, "c": numbers.Complex}.get(np.dtype(kind).kind, numbers.Integral)
    if not isinstance(value, accepted):
        raise TypeError(f"{name} must be {kind.__name__}, not {type(value).__name__}")
    return kind(value)


def _unsupported(condition):
    return ValueError(f"this function was generated for arguments where {condition}")
