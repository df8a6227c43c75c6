import tracemalloc
from contextlib import suppress

import numpy as np
import pytest

import s2sad
from tests.runtime.handwritten import compiled


@pytest.fixture(scope="module")
def kernels():
    return compiled("""
        @kernel
        def blank(n, m):
            return zeros((n, m), float64)

        @kernel
        def triangle(n, fails):
            rows, spare = zeros((0, 0), float64), empty((n,), float64)
            for i in range(n):
                rows = grown(rows, (i + 1, i + 1))
                fresh = empty((i,), float64)
                spare, fresh = fresh, spare
                clear(rows[i])
                for j in range(i + 1):
                    rows[i, j] = 1.0 + j
            if fails:
                raise ValueError("failed")
            return rows, spare
    """)


def bytes_kept(action, repeats):
    """Numba allocates through Python's raw allocator, which tracemalloc sees."""
    action()
    tracemalloc.start()
    try:
        action()
        before = tracemalloc.get_traced_memory()[0]
        for _ in range(repeats):
            action()
        return tracemalloc.get_traced_memory()[0] - before
    finally:
        tracemalloc.stop()


@pytest.mark.parametrize("length", [0, 1, 1000, 10_000, 1_000_000])
def test_arrays_are_aligned_zeroed_and_separate(kernels, length):
    kernels.blank(1, length).fill(7.0)  # leaves a used block behind
    first, second = kernels.blank(1, length), kernels.blank(1, length)
    first += 1.0
    assert second.shape == (1, length) and not second.any()
    assert length < 1000 or first.ctypes.data % 64 == second.ctypes.data % 64 == 0


@pytest.mark.parametrize("shape", [(0, 3), (3, 0), (1, 1), (2, 3), (200, 300)])
def test_results_are_ordinary_arrays(kernels, shape):
    got, want = kernels.blank(*shape), np.zeros(shape)
    assert type(got) is np.ndarray and (got.shape, got.dtype) == (shape, want.dtype)
    assert all(got.flags[flag] == want.flags[flag] for flag in "CFWA")


@pytest.mark.parametrize("shape", [(2**30, 2**27), (2**40, 2**40), (2**61, 8)])
def test_an_impossible_array_raises_memory_error(kernels, shape):
    with pytest.raises(MemoryError):
        kernels.blank(*shape)


def test_growing_keeps_the_contents(kernels):
    rows, _ = kernels.triangle(150, False)
    assert np.array_equal(rows[:150, :150], np.tril(np.ones((150, 1)) * np.arange(1, 151)))


@pytest.mark.parametrize("fails", [False, True])
def test_kernels_leak_nothing(kernels, fails):
    def call():
        with suppress(ValueError):
            kernels.triangle(20, fails)

    assert bytes_kept(call, 50_000) < 50_000  # under a byte a call


def test_spare_blocks_are_bounded(kernels):
    lengths = iter(int(1e6 * 1.3**k) for k in range(13))  # 780 MB in all
    assert bytes_kept(lambda: kernels.blank(1, next(lengths)), 11) < 2**28


def checked(x, positions):
    y = np.cumsum(x * x)
    return y[positions].sum() * y[::-1][positions].sum()


@pytest.mark.parametrize("position", [3, 99])
def test_derivatives_leak_nothing(position):
    gradient, x, positions = s2sad.differentiate(checked), np.ones(20), np.full(10, position)

    def call():
        with suppress(IndexError):
            gradient(x, positions)

    assert bytes_kept(call, 5000) < 5000
