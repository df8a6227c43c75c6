"""Allocation."""

from numba.cpython.unsafe.tuple import tuple_setitem
from numpy import empty, ndindex, zeros

from .kernel import task


@task
def clear(array):
    for index in ndindex(array.shape):
        array[index] = 0


@task
def grown(array, shape):
    """The array, or a larger one that starts with its contents."""
    room, fits = array.shape, True
    for axis in range(array.ndim):
        if shape[axis] > room[axis]:
            room, fits = tuple_setitem(room, axis, max(shape[axis], 2 * room[axis])), False
    if fits:
        return array
    larger = zeros(room, array.dtype)
    for index in ndindex(array.shape):
        larger[index] = array[index]
    return larger
