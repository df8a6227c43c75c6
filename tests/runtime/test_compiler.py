import re

import numba
import numpy as np
import pytest

from tests.runtime.handwritten import compiled


def test_a_plain_sum_keeps_its_order():
    module = compiled("""
        @kernel
        def total(x):
            result = 0.0
            for i in range(len(x)):
                result += x[i]
            return result
    """)
    x = np.random.default_rng(0).normal(size=1000) * 10.0 ** (np.arange(1000) % 17)
    assert module.total(x) == np.cumsum(x)[-1]


@pytest.mark.parametrize("bounds", [(0, 0, 1), (5, 2, 1), (-3, 10, 4), (9, -1, -1), (7, -8, -3)])
def test_ranges(bounds):
    module = compiled("""
        @kernel
        def digest(start, stop, step):
            result = 0
            for i in range(start, stop, step):
                result = 3 * result + i
            return result
    """)
    assert module.digest(*bounds) == module.digest.py_func(*bounds)


def test_one_name_can_have_several_types():
    module = compiled("""
        @kernel
        def mixed(x, n):
            total = 0.0
            for i in range(n):
                v = x[i] * 0.5
                if v > 1.0:
                    v = v - 1.0
                total += v
            for i in range(n):
                v = n - 1 - i
                total = total * 0.5 + x[v]
            return total
    """)
    x = np.arange(6.0)
    assert module.mixed(x, 6) == module.mixed.py_func(x, 6)


def test_costly_loops_are_right_at_every_length():
    module = compiled("""
        @kernel
        def costly(x):
            y, total = zeros((len(x) + 1,), float64), 0.0
            for i in range(len(x)):
                y[i] = tanh(exp(-x[i]) + log(x[i]))
                total = add(total, y[i])
            return y, total
    """)
    for n in range(40):
        x = np.linspace(1.0, 2.0, n)
        y, total = module.costly(x)
        np.testing.assert_allclose(y, [*np.tanh(np.exp(-x) + np.log(x)), 0.0], rtol=1e-14)
        assert total == pytest.approx(y.sum(), rel=1e-14)


def test_a_threaded_loop_over_many_arrays_is_vectorised():
    ins, outs = ([f"{letter}{k}" for k in range(20)] for letter in "xy")
    names = ", ".join(ins + outs)
    module = compiled(f"""
        @task
        def loop(chunk, chunks, n, {names}):
            for i in range(n * chunk // chunks, n * (chunk + 1) // chunks):
                {"; ".join(f"{y}[i] += {x}[i] * {x}[i]" for x, y in zip(ins, outs, strict=True))}

        @kernel
        def launch(n, {names}):
            parallel(loop, 2, n, {names})
    """)
    module.launch.compile(signature := (numba.int64, *[numba.float64[::1]] * 40))
    code = module.launch.inspect_llvm(signature)
    assert re.search(r"fmul <\d+ x double>", code) and "vector.memcheck" not in code
