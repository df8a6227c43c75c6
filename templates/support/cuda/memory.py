"""Device memory, which comes from CuPy's pool and goes back to it."""

import collections
import functools

import numpy as np
from numba import cuda

from .elementary import SIMULATED, device_function, require_package

# The extents of the buffers whose size no call knows in advance.
rooms = collections.defaultdict(lambda: 16)


class OutOfRoom(Exception):
    """The call starts again with more room."""


def current_room(number):
    return rooms[number]


@functools.cache
def array_library():
    """CuPy, or NumPy in the simulator."""
    if SIMULATED:
        return np
    if not cuda.is_available():
        raise RuntimeError("the CUDA target needs an NVIDIA GPU and its driver, and found none")
    require_package("cupy", "CuPy")
    import cupy

    return cupy


def empty(shape, dtype):
    return array_library().empty(shape, dtype)


def zeros(shape, dtype):
    return array_library().zeros(shape, dtype)


def clear(array):
    array.fill(0)


def fetch(array, *index, status=None):
    """One element, for which the host waits."""
    if status:
        status.check()
    return array.dtype.type((array if array.size == 1 else array[index]).item())


class Status:
    """Kernels cannot raise. They leave the number of an error here, and the host raises it."""

    def __init__(self, *errors):
        self.errors, self.code = errors, zeros((1,), np.int64)

    def check(self):
        if code := self.code.item():
            kind, message = self.errors[code - 1]
            raise kind(message)


@device_function
def fail(status, code):
    status[0] = code


@device_function
def has_failed(status):
    """The same answer for the whole block, whose threads may wait for each other."""
    return cuda.syncthreads_or(np.int32(status[0]))


@device_function
def fill(array, value):
    for i in range(len(array)):
        array[i] = value
