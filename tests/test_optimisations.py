"""Each optimisation leaves the gradient right, and has the effect that it is there for."""

import os
import subprocess
import sys
import tracemalloc

import numpy as np
import pytest

import s2sad
from benchmarks import workloads, workloads_more
from tests.corpus.field import lj_cluster
from tests.reference import assert_close, assert_gradient, flat

WORKLOADS = workloads.WORKLOADS | workloads_more.WORKLOADS
# Long enough for every axis to be a run-time extent, and to span several blocks.
MEDIUM = {
    "logistic": (150, 9), "kmeans": (30, 9, 9), "mixture": (20, 9, 9), "mlp": (12, 9, 10, 9),
    "soft_dtw": (40,), "hidden_markov": (9, 70), "lstm": (9, 11), "robot_arm": (70,),
    "attention": (10, 9), "orbits": (9, 3), "heston_paths": (40, 9), "wave_inversion": (10, 9),
}  # fmt: skip


def case(name, sizes=None):
    _, function, wrt, make_args, small, _ = WORKLOADS[name]
    return function, make_args(np.random.default_rng(1), *(sizes or small)), wrt


def body_of(name, sizes=None):
    """The generated functions without comments or support code."""
    function, args, wrt = case(name, sizes)
    text = s2sad.value_and_grad(function, wrt).source(*args)
    lines = text[text.index("@kernel") :].partition("# ---- Support")[0].splitlines()
    return "\n".join(line for line in lines if not line.lstrip().startswith("#"))


@pytest.mark.parametrize("name", WORKLOADS)
def test_workload_along_a_random_direction(name):
    function, args, wrt = case(name, MEDIUM.get(name))
    value, gradient = s2sad.value_and_grad(function, wrt, target="python")(*args)
    rng = np.random.default_rng(2)
    direction = {i: rng.normal(size=np.shape(args[i])) for i in wrt}

    def moved(step):
        return function(*(a + step * direction[i] if i in wrt else a for i, a in enumerate(args)))

    assert_close(value, moved(0.0), 1e-10)
    slope = (moved(1e-6) - moved(-1e-6)) / 2e-6
    assert_close(flat(gradient) @ flat(list(direction.values())), slope, 2e-6)


@pytest.mark.parametrize(
    "name", ["rosenbrock", "logistic", "springs", "soft_dtw", "lstm", "heston_paths"]
)
def test_compiled_code_agrees_with_the_unoptimised_program(name, monkeypatch):
    function, args, wrt = case(name, MEDIUM.get(name))
    compiled = s2sad.value_and_grad(function, wrt)(*args)
    monkeypatch.setenv("S2SAD_NO_OPTIMIZE", "1")
    assert_close(
        flat(compiled), flat(s2sad.value_and_grad(function, wrt, target="python")(*args)), 1e-11
    )


def test_a_pair_sum_needs_no_square_temporary():
    assert "(n, n" not in body_of("lennard_jones")


def test_a_stencil_gathers_in_one_pass_without_a_zero_fill():
    text = body_of("rosenbrock")
    assert text.count("parallel(") == 1
    assert "zeros" not in text


def test_a_linear_recurrence_needs_no_tape():
    assert "saved" not in body_of("gauss_seidel")


def test_short_arrays_are_scalars_and_only_the_state_is_saved():
    assert body_of("ode_fit").count("empty(") == 3  # two tapes and the gradient


def test_plain_products_are_used_where_zero_cannot_meet_infinity():
    assert all("chain(" not in body_of(name) for name in ("rosenbrock", "garch", "ode_fit"))


def test_outer_products_of_all_steps_become_one_matrix_product():
    assert body_of("lstm", MEDIUM["lstm"]).count("matrix_product(") == 1


def test_the_code_does_not_depend_on_long_sizes():
    assert body_of("wave_inversion", (12, 10)) == body_of("wave_inversion", (300, 2000))


def relax(u0, rate, steps):
    u = u0.copy()
    for _ in range(steps):
        u = u + rate * np.sin(u[::-1] * u)
    return np.sum(u * u)


def relax_until(u0, rate, limit):
    u, time = u0.copy(), 0.0
    while time < limit:
        u[1:] += rate * np.sin(u[:-1] * u[1:])
        time += 0.01
    return np.sum(u * u)


@pytest.mark.parametrize(("function", "length"), [(relax, 150), (relax_until, 1.495)])
def test_checkpoints_bound_the_tape_and_change_no_bit(function, length, monkeypatch):
    args = np.linspace(-1, 1, 200), 0.01, length

    def run():
        derivative = s2sad.value_and_grad(function, (0, 1), target="python")
        derivative(*args[:2], length // 50 or 0.01)
        tracemalloc.start()
        result = flat(derivative(*args))
        peak = tracemalloc.get_traced_memory()[1]
        tracemalloc.stop()
        return result, peak

    unlimited, full = run()
    monkeypatch.setenv("S2SAD_TAPE_MB", "0")
    windowed, bounded = run()
    assert windowed.tobytes() == unlimited.tobytes()
    assert bounded < full / 3


def test_a_small_window_of_a_long_array_is_not_copied_at_every_step():
    def local_updates(x):
        u = x.copy()
        for t in range(len(u) - 12):
            u[t] = np.sum(np.sin(u[t : t + 10] * u[t + 1 : t + 11]))
        return np.sum(u)

    derivative = assert_gradient(local_updates, np.linspace(0.1, 0.3, 16))
    assert "_kept" not in derivative.source()


SAME_BITS = """
import hashlib, numpy as np, s2sad
from benchmarks.workloads import WORKLOADS
_, function, wrt, make_args, *_ = WORKLOADS["lennard_jones"]
value, (gradient,) = s2sad.value_and_grad(function, wrt)(*make_args(np.random.default_rng(1), 400))
print(value.hex(), hashlib.sha256(gradient.tobytes()).hexdigest())
"""


def test_the_bits_do_not_depend_on_the_number_of_threads():
    def output(threads):
        environment = os.environ | {"S2SAD_NUM_THREADS": threads}
        return subprocess.check_output(
            [sys.executable, "-c", SAME_BITS], env=environment, text=True
        )

    one = output("1")
    assert one == output("2")
    function, args, _ = case("lennard_jones", (400,))
    assert_close(float.fromhex(one.split()[0]), function(*args), 1e-12)


@pytest.mark.parametrize("shape", [(9, 10), (11, 3)])
def test_a_flattened_matrix_needs_no_division(shape):
    def weighted(matrix, x):
        return np.sum(np.sin(matrix.ravel() * x))

    rng = np.random.default_rng(3)
    args = rng.normal(size=shape), rng.normal(size=np.prod(shape))
    assert " % " not in assert_gradient(weighted, *args, wrt=(0, 1)).source()


def test_a_flat_array_of_points_is_kept_by_columns_in_a_pair_loop():
    derivative = assert_gradient(
        lj_cluster, workloads.lattice(np.random.default_rng(4), 10).ravel()
    )
    assert "x_T[0, j]" in derivative.source()


def test_a_zero_fill_stays_where_later_iterations_add_to_earlier_elements():
    def behind(x, weights):
        total = 0.0
        for i in range(len(x)):
            total += np.sin(x[i]) * weights[i]
            if i > 0:
                total += x[i - 1] ** 2
        return total

    derivative = assert_gradient(behind, *np.random.default_rng(5).normal(size=(2, 12)))
    assert "d_x = zeros" in derivative.source()
