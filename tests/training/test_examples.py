"""The examples that train models."""

import importlib
from pathlib import Path

import pytest

pytest.importorskip("sklearn")
pytest.importorskip("matplotlib").use("agg")


@pytest.fixture
def example(monkeypatch):
    monkeypatch.syspath_prepend(Path(__file__).parents[2] / "examples" / "training")
    # The threads of BLAS wait long for each other when other tests keep the cores busy.
    with importlib.import_module("threadpoolctl").threadpool_limits(1):
        yield importlib.import_module
    importlib.import_module("matplotlib.pyplot").close("all")


def test_digits(example):
    assert example("digits").main() >= 0.97


def test_fine_tuning(example):
    before, after = example("fine_tuning").main()
    assert before < 0.6 and after > 0.9


def test_adversarial(example):
    before, after = example("adversarial").main()
    assert before >= 0.97 and after < 0.5


def test_torch_simulator(example):
    pytest.importorskip("torch")
    assert example("torch_simulator").main() < 0.2
