"""Tests that need a GPU or the simulator. `test_cuda.py` runs them in a process of their own."""

import numpy as np
import pytest
import scipy.special
from numba import config, cuda

import s2sad
from tests.cuda import cases

SIMULATED = config.ENABLE_CUDASIM
SCALES = [1] if SIMULATED else [1, 5, 47]
needs_gpu = pytest.mark.skipif(SIMULATED, reason="needs a GPU")


def leaves(tree):
    return [x for item in tree for x in leaves(item)] if isinstance(tree, tuple) else [tree]


def assert_agree(got, want, tolerance=1e-9):
    for a, b in zip(leaves(got), leaves(want), strict=True):
        assert isinstance(a, np.ndarray) == isinstance(b, np.ndarray) and np.shape(a) == np.shape(b)
        assert np.result_type(a) == np.result_type(b)
        assert np.linalg.norm(np.ravel(a - b)) <= tolerance * np.linalg.norm(np.ravel(b))


@pytest.mark.parametrize("name", cases.cases())
def test_agrees_with_the_cpu(name):
    make, _ = cases.cases()[name]
    on_gpu, on_cpu = make("cuda"), make("python" if SIMULATED else "cpu")
    for scale in SCALES:
        args = cases.cases(scale)[name][1]
        assert_agree(on_gpu(*args), on_cpu(*args))


def test_float32_stays_float32():
    x = np.linspace(0.1, 2, 9 * 11, dtype=np.float32).reshape(9, 11)
    norms, tops = np.linalg.norm(x, axis=1, keepdims=True), x[:, -1:]
    want = np.sum(norms * tops), x / norms * tops + norms * (x == tops)
    assert_agree(s2sad.value_and_grad(cases.row_norms, target="cuda")(x), want, 1e-6)


def test_an_index_out_of_range_raises_and_leaves_no_trace():
    gradient, x = s2sad.differentiate(cases.picked, target="cuda"), np.arange(9.0)
    index = np.arange(13) % 9
    with pytest.raises(IndexError, match=r"cases\.py:\d+"):
        gradient(x, np.where(index == 7, 10**12, index))
    want = np.bincount(index) * np.cos(x) * x[0] + (x == 0) * np.sin(x[index]).sum()
    assert_agree(gradient(x, index), want)


def test_nan_wins_a_maximum():
    x = np.arange(30.0)
    x[17] = np.nan
    assert np.isnan(s2sad.value_and_grad(lambda x: np.max(x), target="cuda")(x)[0])


def test_special_functions():
    def total(x):
        return np.sum(scipy.special.gammaln(x) + np.logaddexp(x, 1.0) + np.cbrt(x))

    x = np.array([-3.3, -0.5, 0.01, 0.7, 1.0, 2.5, 9.0, 17.0, 300.0])
    slope = scipy.special.digamma(x) + scipy.special.expit(x - 1) + np.cbrt(x) / (3 * x)
    assert_agree(s2sad.value_and_grad(total, target="cuda")(x), (total(x), slope), 1e-13)


def square_sum(x):
    return np.sum(x * x)


def test_numba_arrays_stay_on_the_device():
    x = np.arange(11.0)
    gradient = s2sad.differentiate(square_sum, target="cuda")(cuda.to_device(x))
    np.testing.assert_array_equal(gradient.copy_to_host(), 2 * x)


def test_overlapping_device_arrays_are_refused_if_one_is_written():
    def overwrite(x, y):
        x[0] = 2 * x[1]
        return np.sum(x * y)

    x = cuda.to_device(np.arange(11.0))
    with pytest.raises(s2sad.S2sadError, match="share memory"):
        s2sad.differentiate(overwrite, target="cuda")(x, x)


@needs_gpu
def test_cupy_arrays_stay_on_the_device():
    import cupy

    with cupy.cuda.Stream(non_blocking=True):
        x = cupy.arange(3e6)[::3]
        gradient = s2sad.differentiate(square_sum, target="cuda")(x)
        assert isinstance(gradient, cupy.ndarray) and (gradient == 2 * x).all()


@needs_gpu
def test_tensors_stay_on_the_device_and_its_stream():
    torch = pytest.importorskip("torch")
    gradient = s2sad.differentiate(square_sum, target="cuda")
    with torch.cuda.stream(torch.cuda.Stream()):
        for step in range(3):
            torch.cuda._sleep(10**8)
            x = (torch.arange(1e6, device="cuda") + step).requires_grad_()
            assert torch.equal(gradient(x), 2 * x)


def damped(x, rate):
    return np.sin(x) * np.exp(-rate * x) if x > 0 else x


def test_a_kernel_calls_a_derivative():
    slope = s2sad.differentiate(damped, target="cuda")

    @cuda.jit
    def slopes(x, out):
        for i in range(cuda.grid(1), len(x), cuda.gridsize(1)):
            out[i] = slope(x[i], 0.5)

    x, out = np.linspace(-1, 2, 5), cuda.device_array(5)
    slopes[1, 4](cuda.to_device(x), out)
    want = np.where(x > 0, (np.cos(x) - 0.5 * np.sin(x)) * np.exp(-0.5 * x), 1)
    assert_agree(out.copy_to_host(), want)
