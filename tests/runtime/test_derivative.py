import copy
import gc
import inspect
import linecache
import pickle
import pydoc
import threading
import traceback
import weakref
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from numpy.typing import NDArray

import s2sad
from s2sad.runtime import specialisations
from tests.runtime import processes

SCALE = 3.0
gradient_of = s2sad.differentiate(target="python")


def scaled(x):
    return SCALE * x


def quadratic(x: NDArray[np.float64], shift: float = 0.0):
    """The sum of squares."""
    return np.sum(scaled(x + shift) * x)


class Model:
    __slots__ = ("__weakref__", "gradient", "weight")

    def __init__(self, weight):
        self.weight, self.gradient = weight, gradient_of(self.loss)

    def loss(self, x):
        return self.weight * x * x

    @gradient_of
    def slope(self, x):
        return self.weight * x * x


def test_a_method_decorator_does_not_count_self():
    first, second = Model(2.0), Model(5.0)
    assert (first.slope(1.0), second.slope(1.0), Model.slope(first, 3.0)) == (4.0, 10.0, 12.0)
    first.weight = 7.0
    assert first.slope(x=1.0) == 14.0
    assert first.slope.specialisations is second.slope.specialisations
    assert str(inspect.signature(first.slope)) == "(x)"


def test_a_derivative_keeps_no_large_argument_alive():
    gradient, x = gradient_of(quadratic), np.ones(140_000)
    gradient.source(x)
    watched = weakref.ref(x)
    del x
    gc.collect()
    assert watched() is None


@pytest.mark.parametrize("duplicate", [copy.deepcopy, lambda x: pickle.loads(pickle.dumps(x))])
def test_a_copied_object_has_a_derivative_of_its_own(duplicate):
    model = Model(2.0)
    twin = duplicate(model)
    twin.weight = 5.0
    assert (model.gradient(1.0), twin.gradient(1.0)) == (4.0, 10.0)
    assert duplicate(model.gradient)(1.0) == duplicate(model.slope)(1.0) == 4.0


def test_a_pickle_holds_captured_values_as_they_were(monkeypatch):
    pickled = pickle.dumps(gradient_of(quadratic))
    monkeypatch.setitem(globals(), "SCALE", 100.0)
    assert pickle.loads(pickled)(np.ones(2)).tolist() == [6.0, 6.0]


def test_a_pickle_carries_the_source_of_a_notebook_cell(tmp_path):
    cell = "def cube(x):\n    return x * x * x\ndef make(a):\n    return lambda x: a * cube(x)\n"
    linecache.cache["<cell 1>"] = len(cell), None, cell.splitlines(keepends=True), "<cell 1>"
    exec(compile(cell, "<cell 1>", "exec"), namespace := {"__name__": "__main__"})
    second = gradient_of(gradient_of(namespace["make"](2.0)))
    script = f"import pickle; print(pickle.loads({pickle.dumps(second)!r})(1.0))"
    assert processes.run(tmp_path, script) == "12.0"


def test_workers_of_multiprocessing_and_joblib(tmp_path):
    script = """
        import multiprocessing
        import joblib
        import s2sad

        @s2sad.differentiate(target="python")
        def slope(x):
            return x * x

        if __name__ == "__main__":
            with multiprocessing.get_context("spawn").Pool(1) as pool:
                print(*pool.map(slope, [1.0, 2.0]))
            print(*joblib.Parallel(2)(joblib.delayed(slope)(x) for x in (3.0, 4.0)))
    """
    assert processes.run(tmp_path, script).splitlines() == ["2.0 4.0", "6.0 8.0"]


def test_eight_threads_make_first_and_later_calls():
    gradient, together = s2sad.differentiate(quadratic), threading.Barrier(8)

    def work(k):
        together.wait()
        return [gradient(np.full(10 + k, k + 0.5)) for _ in range(50)]

    with ThreadPoolExecutor(8) as threads:
        for k, results in enumerate(threads.map(work, range(8))):
            assert np.array_equal(results, np.full((50, 10 + k), 6 * k + 3.0))
    assert len(gradient.specialisations.variants) == 1


def test_an_effect_happens_once_also_when_a_later_guard_fails():
    lengths = iter([2, 2, 3, 3, 2])

    def draw():
        return np.ones(next(lengths))

    draw = type("Opaque", (), {"__call__": staticmethod(eval("lambda: f()", {"f": draw}))})()
    gradient = gradient_of(lambda x: x * np.sum(draw()))
    assert [gradient(1.0) for _ in range(5)] == [2.0, 2.0, 3.0, 3.0, 2.0]


def test_too_many_variants_are_refused(monkeypatch):
    monkeypatch.setattr(specialisations, "MOST_VARIANTS", 2)
    gradient = gradient_of(lambda x, name: x * len(name))
    assert (gradient(1.0, "a"), gradient(1.0, "ab")) == (1.0, 2.0)
    with pytest.raises(s2sad.UnsupportedError, match="compiled 2 times"):
        gradient(1.0, "abc")


def test_source_follows_the_annotations_and_then_the_last_call():
    gradient = gradient_of(quadratic)
    assert gradient.source() == gradient.source(np.ones(100))
    gradient(single := np.ones(100, np.float32))
    assert gradient.source() == gradient.source(single) != gradient.source(np.ones(100))


def test_help_shows_the_signature_and_the_documentation():
    text = pydoc.render_doc(gradient_of(quadratic), renderer=pydoc.plaintext)
    assert "shift: float = 0.0)" in text
    assert "Gradient of `quadratic`." in text and "The sum of squares." in text


def test_a_traceback_shows_the_generated_line():
    gradient = gradient_of(lambda x, k: x[k])
    with pytest.raises(IndexError) as caught:
        gradient(np.ones(20), 30)
    frame = traceback.extract_tb(caught.tb)[-1]
    assert frame.line.startswith("raise IndexError") and frame.line in gradient.source()
