import importlib.metadata
import importlib.util
import os
import re
import subprocess
import sys
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import pytest
from numba import cuda

import s2sad
from s2sad.runtime import loader
from tests.cuda import cases

ROOT = Path(__file__).parents[2]
HAS_COMPILER = importlib.util.find_spec("numba_cuda") is not None
HAS_GPU = HAS_COMPILER and cuda.is_available()
SM_90 = (9, 0)


@pytest.mark.parametrize("simulated", [True, False], ids=["simulator", "gpu"])
def test_on_device(simulated):
    if not (simulated or HAS_GPU):
        pytest.skip("needs a GPU")
    command = [sys.executable, "-m", "pytest", "-q", "tests/cuda/on_device.py"]
    environment = os.environ | {"NUMBA_ENABLE_CUDASIM": str(int(simulated))}
    run = subprocess.run(command, cwd=ROOT, env=environment, capture_output=True, text=True)
    assert run.returncode == 0, run.stdout + run.stderr


def source_of(name):
    make, args = cases.cases()[name]
    return make("cuda").source(*args)


def test_a_time_loop_never_waits_for_the_device_and_its_adjoint_gathers():
    make, _ = cases.cases()["wave_inversion"]
    source = make("cuda").source(np.ones((20, 20)), np.ones(30), np.ones((30, 20)))
    code = source.partition("# ---- Support")[0]
    assert re.findall(r"^( +).*fetch\(", code, re.MULTILINE) == ["    "]
    assert "atomic_add(" not in code


def test_a_missing_routine_is_refused_with_its_line():
    def spectrum(x):
        return np.sum(np.linalg.svd(x, compute_uv=False))

    with pytest.raises(s2sad.S2sadError, match=r"(?s)test_cuda\.py:\d+.*GPU.*svd.*target=\"cpu\""):
        s2sad.differentiate(spectrum, target="cuda").source(np.ones((9, 9)))


@pytest.mark.skipif(HAS_GPU, reason="nothing is missing")
def test_the_error_says_what_is_missing():
    missing = "an NVIDIA GPU" if HAS_COMPILER else r"numba-cuda.*s2sad\[cuda\]"
    with pytest.raises((ImportError, RuntimeError), match=missing):
        s2sad.differentiate(cases.row_norms, target="cuda")(np.ones((9, 9)))


@pytest.fixture
def compiler(monkeypatch):
    """Numba asks the device for its capability even when it is told."""
    dispatcher = pytest.importorskip("numba_cuda") and importlib.import_module(
        "numba.cuda.dispatcher"
    )
    device = SimpleNamespace(compute_capability=SM_90)
    monkeypatch.setattr(dispatcher, "get_current_device", lambda: device)


def compiled_kernels(source):
    module = loader.import_text(source)
    names = re.findall(r"@on_device\ndef (\w+)", source)
    assert names
    return [module.cached_ptx(getattr(module, name).__wrapped__, SM_90) for name in names]


@pytest.mark.parametrize("name", cases.cases())
def test_kernels_compile_without_spills(name, compiler, tmp_path):
    ptxas = importlib.metadata.distribution("nvidia-cuda-nvcc").locate_file("nvidia/cu13/bin/ptxas")
    for ptx in compiled_kernels(source_of(name)):
        (tmp_path / "kernel.ptx").write_text(ptx)
        command = [ptxas, "-arch=sm_90", "-v", "kernel.ptx"]
        report = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True, check=True)
        spills = set(re.findall(r"(\d+) bytes spill", report.stderr))
        assert spills == {"0"} or name not in cases.ARRAY_WORKLOADS


def test_float32_kernels_hold_no_float64_and_fuse_no_product(compiler):
    def elementwise(x):
        return np.sum(np.sqrt(x * x + 0.5) * x**3 + np.maximum(x, 1.5) / 3)

    source = s2sad.differentiate(elementwise, target="cuda").source(np.ones(9, np.float32))
    for ptx in compiled_kernels(source):
        assert "mul.rn.f32" in ptx and ".f64" not in ptx and "fma." not in ptx


def test_a_derivative_compiles_into_a_kernel(compiler):
    slope = s2sad.value_and_grad(lambda x, rate: np.sin(x) * rate**2, (0, 1), target="cuda")

    def slopes(x):
        value, (first, second) = slope(x[0], x[1])
        x[2] = value + first + second

    ptx, _ = cuda.compile_ptx(slopes, (cuda.float64[::1],), cc=SM_90)
    assert "st.global.f64" in ptx
