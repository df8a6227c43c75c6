"""How threads are grouped, and how they combine their sums."""

from pkgutil import resolve_name
from types import SimpleNamespace

import numpy as np
from numba import cuda

from .elementary import SIMULATED, device_function, maximum, minimum

# The simulator starts a Python thread for each thread, and has no warps.
BLOCK = 4 if SIMULATED else 256
WARP = 1 if SIMULATED else 32
WARPS = BLOCK // WARP
FULL = 2 * BLOCK if SIMULATED else 2**18  # about as many threads as a large GPU runs at once
MOST_THREADS = 3 * BLOCK if SIMULATED else 4 * FULL  # so that an uneven last wave costs little


def lane_count(rows, width):
    """The threads for each row: a few elements for each, or fewer if the GPU is not yet full."""
    lanes = 1
    while lanes < WARP and (4 * lanes < width or (lanes < width and rows * lanes < FULL)):
        lanes *= 2
    return BLOCK if width >= BLOCK and rows * WARP < 2 * FULL else lanes


def team_count(rows, lanes, scratch_bytes):
    affordable = 2**32 // max(scratch_bytes, 1)
    return max(min(rows, MOST_THREADS // lanes, affordable), 1)


def copy_count(size, teams):
    return max(min(2**20 // max(size, 1), teams // 8, 128), 1)


@device_function
def thread_index():
    return np.int64(cuda.blockIdx.x) * BLOCK + cuda.threadIdx.x


@device_function
def block_index():
    return np.int64(cuda.blockIdx.x)


@device_function
def quotient(a, b):
    """Of numbers that are not negative."""
    return np.int64(np.uint64(a) // np.uint64(b))


@device_function
def team_mask(lanes):
    first = cuda.threadIdx.x & (WARP - 1) & -lanes
    return np.int32(((1 << lanes) - 1) << first)


@device_function
def team_sync(lanes):
    if lanes > WARP:
        cuda.syncthreads()
    elif lanes > 1:
        cuda.syncwarp(team_mask(lanes))


# The simulator's own shared arrays ignore a change of type, and its threads race to make them.
# It runs one block at a time, so one list can serve all. Its local arrays need a launch.
simulated_slots = [0] * WARPS
simulated_spaces = SimpleNamespace(
    shared=SimpleNamespace(array=lambda size, kind: simulated_slots),
    local=SimpleNamespace(array=np.empty),
)
spaces = simulated_spaces if SIMULATED else cuda


def across_team(combine):
    """A function that gives each lane the combination of the values of all."""

    @device_function
    def combined(value, lanes):
        width, step = min(lanes, WARP), 1
        mask = team_mask(width)
        while step < width:
            value = combine(value, cuda.shfl_xor_sync(mask, value, np.int32(step)))
            step *= 2
        if lanes > WARP:
            slots = spaces.shared.array(WARPS, type(value))
            if cuda.threadIdx.x % WARP == 0:
                slots[cuda.threadIdx.x // WARP] = value
            cuda.syncthreads()
            value = slots[0]
            for warp in range(1, WARPS):
                value = combine(value, slots[warp])
            cuda.syncthreads()
        return value

    return combined


def across_block(team_combine, atomic):
    @device_function
    def accumulate(array, index, value):
        total = team_combine(value, BLOCK)
        if cuda.threadIdx.x == 0:
            atomic(array, index, total)

    return accumulate


@device_function
def add(a, b):
    return type(a)(a + b)


# Atomic operations do not take pointers.
as_array = (
    (lambda array, size: array) if SIMULATED else resolve_name("numba.cuda.np.numpy_support:carray")
)


@device_function
def atomic_add(array, index, value):
    if value != type(value)(0):
        cuda.atomic.add(as_array(array, index + 1), index, value)


@device_function
def atomic_maximum(array, index, value):
    if value == value:
        cuda.atomic.max(as_array(array, index + 1), index, value)
    else:
        atomic_add(array, index, value)  # NaN wins, as in NumPy


@device_function
def atomic_minimum(array, index, value):
    if value == value:
        cuda.atomic.min(as_array(array, index + 1), index, value)
    else:
        atomic_add(array, index, value)


team_add = across_team(add)
team_maximum = across_team(maximum)
team_minimum = across_team(minimum)
block_add = across_block(team_add, atomic_add)
block_maximum = across_block(team_maximum, atomic_maximum)
block_minimum = across_block(team_minimum, atomic_minimum)
