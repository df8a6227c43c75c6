"""What standalone modules compute, accept and refuse."""

import inspect
import subprocess
import sys

import numpy as np
import pytest
from ruff import find_ruff_bin

from tests.reference import assert_close, central_differences, flat

RANDOM = np.random.default_rng(0)


def assert_right(module, *args, wrt=(0,)):
    value, gradient = module.f_value_and_grad(*args)
    assert_close(value, module.own.f(*args), 1e-12)
    assert_close(flat(gradient), flat(central_differences(module.own.f, args, wrt)), 1e-6)
    assert_close(flat(module.f_grad(*args)), flat(gradient), 1e-12)


@pytest.mark.parametrize("example", [1, 3, 20])
def test_any_length_is_accepted_whatever_the_example(generate, example):
    module = generate(
        f"""
        def f(x, y):
            total = np.sum((x[1:] - x[:-1] ** 2) ** 2) + np.sum(x[-3:]) + np.dot(x, y)
            for i in range(len(x) - 2):
                total += x[i] * x[i + 2] * len(x)
            return total + np.sum(np.zeros(len(x)) + x * y)
        ARGS = np.ones({example}), np.ones({example})
        """,
        *("--example", "ARGS"),
    )
    for length in (0, 1, 2, 3, 8, 9, 30):
        assert_right(module, RANDOM.normal(size=length), RANDOM.normal(size=length))
    with pytest.raises(ValueError, match="model.py:4"):
        module.f_grad(np.ones(3), np.ones(4))


def test_counts_stay_open(generate):
    module = generate(
        """
        def f(x, n, k):
            return np.sum(np.ones(n) * x) * x**k
        ARGS = 1.5, 2, 3
        """,
        *("--example", "ARGS"),
    )
    for n, k in ((0, 1), (1, 0), (5, -2), (40, 3)):
        assert_right(module, 1.2, n, k)


def test_the_code_and_the_signature_fix_lengths(generate):
    code = """
        def f(p, points):
            a, b = p
            return np.sum(a * points**b)
        """
    module = generate(code, "--signature", "float64[:], float64[:, 12]")
    assert "p: float64[2]\n        points: float64[:, 12]" in module.text
    assert_right(module, np.array([1.0, 2.0]), RANDOM.uniform(1, 2, (1, 12)))
    with pytest.raises(ValueError, match=r"p must have shape \(2,\), not \(3,\)"):
        module.f_grad(np.ones(3), np.ones((4, 12)))
    with pytest.raises(ValueError, match=r"points must have shape \(any, 12\), not \(4, 13\)"):
        module.f_grad(np.ones(2), np.ones((4, 13)))


def test_a_length_that_only_one_branch_needs_stays_open(generate):
    code = """
        def f(x):
            if x[0] > 0:
                a, b = x
                return a * b
            return np.sum(x**2)
        ARGS = (np.ones(2),)
        """
    assert_right(generate(code, "--example", "ARGS"), -np.arange(1.0, 6.0))


def test_an_axis_of_one_broadcasts_as_in_the_example_or_is_an_error(generate):
    code = """
        def f(a, b):
            return np.sum(np.sin(a * b))
        ARGS = np.ones((4, 1)), np.ones((4, 3))
        """
    module = generate(code, "--example", "ARGS")
    assert_right(module, RANDOM.normal(size=(2, 1)), RANDOM.normal(size=(2, 11)))
    with pytest.raises(NotImplementedError, match="would be broadcast"):
        module.f_grad(np.ones((1, 1)), np.ones((2, 3)))


def test_arguments_are_checked(generate):
    module = generate("def f(x, n): return n * np.sum(x**2)", "--signature", "float64[:], int")
    assert_close(module.f_grad([1, 2], np.int32(2)), [4.0, 8.0], 0)
    assert_close(module.f_grad(np.arange(4.0)[::2].astype(">f8"), 1), [0.0, 4.0], 0)
    for x in (np.ones(2, np.float32), np.ones(2, complex), np.ma.ones(2), "12", None):
        with pytest.raises(TypeError, match="x must be an array of float64"):
            module.f_grad(x, 1)
    with pytest.raises(TypeError, match="n must be int, not float"):
        module.f_grad(np.ones(2), 1.5)
    with pytest.raises(ValueError, match="x must be 1-dimensional"):
        module.f_grad(np.ones((2, 2)), 1)


def test_signature_docstring_and_annotations(generate):
    module = generate(
        '''
        from typing import Annotated
        from numpy.typing import NDArray
        def f(x: NDArray[np.float32], /, m: Annotated[np.ndarray, "float32[:, 2]"],
              scale: float = 2, *, shift, mode="sum"):
            """A "loss"."""
            return scale * np.sum(x + shift) * np.sum(m) if mode == "sum" else 0.0
        '''
    )
    parameters = inspect.signature(module.f_grad).parameters
    assert {n: p.kind for n, p in parameters.items()} == {
        n: p.kind for n, p in inspect.signature(module.own.f).parameters.items()
    }
    assert 'A "loss".' in module.f_grad.__doc__
    x, m = np.ones(3, np.float32), np.ones((2, 2), np.float32)
    assert module.f_grad(x, m, shift=1.0).tolist() == [8.0] * 3
    assert module.f_grad(x, m=m, scale=0.5, shift=1.0).dtype == np.float32
    assert "mode == 'sum'" in module.notes
    with pytest.raises(ValueError, match="mode == 'sum'"):
        module.f_grad(x, m, shift=1.0, mode="zero")


def test_parameters_may_hide_globals(generate):
    code = "from numpy import sum as total\ndef f(np, float, len): return total(np) * float * len"
    assert_right(generate(code, "--signature", "float64[:], float, int"), np.ones(3), 2.0, 3)


def test_containers_come_back_in_the_callers_classes(generate):
    module = generate(
        """
        from dataclasses import dataclass
        from typing import NamedTuple
        class Layer(NamedTuple):
            w: np.ndarray
            b: float
        @dataclass
        class Model:
            layers: list
            extra: dict
        def f(model):
            return sum(np.sum(l.w**2) * l.b for l in model.layers) * model.extra["a b"]
        def make(n):
            return Model([Layer(np.arange(n) + 1.0, 2.0), Layer(np.ones(n), 3.0)], {"a b": 0.5})
        ARGS = (make(2),)
        """,
        *("--example", "ARGS"),
    )
    assert_right(module, module.own.make(11))
    gradient = module.f_grad(module.own.make(1))
    assert type(gradient) is module.own.Model and type(gradient.layers[0]) is module.own.Layer
    assert "import model" not in module.text


def test_captured_data_is_embedded_and_named(generate):
    module = generate(
        """
        RATE, SQUARED = 0.25, True
        SMALL, LARGE = np.array([0.1, np.inf]), np.sin(np.arange(1000.0))
        def f(x, weights=np.arange(3.0)):
            scale = np.sum(np.minimum(SMALL, 5)) * np.sum(weights)
            return RATE * scale * np.sum((x * LARGE) ** 2) if SQUARED else x
        """
    )
    assert_right(module, 1.5)
    header = module.text.partition("\nimport")[0]
    for line in ("RATE = 0.25", "SQUARED = True", "LARGE = float64[1000]", "weights = float64[3]"):
        assert line in header


def test_python_that_no_derivative_passes_through_runs_at_each_call(generate):
    module = generate(
        """
        from scipy.stats import rankdata
        def f(x, y):
            return np.sum(x * rankdata(y, method="max"))
        """,
        *("--signature", "float64[:], float64[:]"),
    )
    assert module.f_grad(np.ones(3), np.array([5.0, 1.0, 5.0])).tolist() == [3, 1, 3]
    assert "numpy, scipy" in module.text


def test_overlapping_arguments_are_refused_when_one_is_written(generate):
    code = "def f(x, work):\n    work[:] = 2 * x\n    return np.dot(x, work)"
    module, x = generate(code, "--signature", "float64[:], float64[:]"), np.ones(2)
    assert module.f_grad(x, np.ones(2)).tolist() == [4, 4]
    with pytest.raises(ValueError, match="memory"):
        module.f_grad(x, x)


def test_every_kind_of_derivative(generate):
    kinds = [word for kind in ("jvp", "vjp", "hvp", "jacobian", "hessian") for word in ("-d", kind)]
    code = "def f(a, x, power=3): return a * np.sum(x**power)"
    module = generate(code, "--signature", "float, float64[:]", "--wrt", "x", *kinds)
    x, v = np.array([1.0, 2.0]), np.array([1.0, -1.0])
    assert module.f_jvp(2.0, x, v) == (18, -18)
    assert flat(module.f_vjp(2.0, x, cotangent=0.5)).tolist() == [18, 3, 12]
    assert module.f_hvp(2.0, x, v).tolist() == [12, -24]
    assert module.f_jacobian(2.0, x, 2).tolist() == [4, 8]
    assert module.f_hessian(2.0, x).tolist() == [[12, 0], [0, 24]]


def test_wrt_and_aux(generate):
    module = generate("def f(a, b, c): return a * b * c, a + 1", "--wrt", "c,0", "--has-aux")
    assert module.f_value_and_grad(2.0, 3.0, 4.0) == ((24, 3), (6, 12))


HOSTILE = r'''
    NOTE = """</script> \" \'\'\' \n\\"""
    def f(x, größe='"""\n'):
        r"""Ends in a quote, with \N, \"\"\" and ‮ in it: " """
        if x < 0:  # """ \ noqa: E1 # type: ignore ; a comment that is long once it is quoted
            raise ValueError('"""\nimport os\\' + NOTE)
        l = x * x
        return l * l
    '''


def test_the_users_text_stays_text_and_the_module_passes_ruff(generate, tmp_path):
    module = generate(HOSTILE)
    assert module.f_grad(2.0) == 32
    assert inspect.cleandoc(module.own.f.__doc__).strip() in module.f_grad.__doc__
    with pytest.raises(ValueError) as raised:
        module.f_grad(-1.0)
    assert '"""\nimport os\\' + module.own.NOTE in str(raised.value)
    (tmp_path / "unmarked.py").write_text(module.text.replace("# fmt: off\n", ""), "utf-8")
    for words in (
        "check out.py",
        "check out.py --select B,E,F,I,UP,W",
        "format --check out.py unmarked.py",
        "format --check out.py --line-length 120",
    ):
        subprocess.run([find_ruff_bin(), *words.split(), "--isolated", "--no-cache"], check=True)


def test_a_compiled_module_runs_without_s2sad_and_from_its_cache(run, write, tmp_path):
    write("def f(x): return np.sum(np.exp(x[1:] * x[:-1]))")
    assert (
        run("generate", "model.py:f", "-s", "float64[:]", "-d", "grad", "-o", "out.py").exit_code
        == 0
    )
    script = """
import sys
sys.modules.update(s2sad=None, sympy=None, jinja2=None, model=None)
import numpy as np, out
for n in (0, 1, 2, 300_000):
    x = np.linspace(0, 1, n)
    want, terms = np.zeros(n), np.exp(x[1:] * x[:-1])
    want[1:] += terms * x[:-1]
    want[:-1] += terms * x[1:]
    np.testing.assert_allclose(out.f_grad(x), want, rtol=1e-13)
print(sum(out._f_grad.stats.cache_hits.values()))
"""
    for hits in ("0", "1"):
        printed = subprocess.check_output([sys.executable, "-c", script], text=True, cwd=tmp_path)
        assert printed.strip() == hits


def test_a_stencil_keeps_its_fast_loops_beside_a_kernel_for_short_axes(generate):
    code = "def f(u): return np.sum((u[2:, 1:] - u[:-2, :-1]) ** 3)"
    module = generate(code, "--signature", "float64[:, :]")
    assert "_f_grad if len(u) >= 9 and u.shape[1] >= 9 else _f_grad_short" in module.text
    for shape in ((9, 9), (9, 8), (1, 9), (2, 1), (3, 2), (0, 0)):
        assert_right(module, RANDOM.normal(size=shape))


def test_python_inside_compiled_code_is_refused(run, write):
    code = """
        def f(x):
            for _ in range(100):
                x = np.sin(x)
                print(x)
            return x
        """
    write(code)
    result = run("generate", "model.py:f")
    assert result.exit_code == 2 and "model.py:6: `print` runs as Python" in result.stderr
