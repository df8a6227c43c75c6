"""Time jvp, hvp, jacobian, hessian and vmap beside JAX, and sparse matrices beside CasADi.

    python benchmarks/derivatives.py [KIND ...] [--names NAME ...] [--sizes small large]

Needs jax and casadi. Every result is compared with the peer's first. `ratio` is the peer's time
over s2sad's. The problems that are shared with CasADi are small enough for it to build in seconds;
--casadi-scale enlarges them.
"""

import argparse
import functools
import statistics
import time

import compare
import derivative_problems as problems
import jax
import numpy as np
import scipy.sparse
import workloads
import workloads_jax

import s2sad

KINDS = ("jvp", "hvp", "jacobian", "hessian", "vmap", "sparse")
LOOPS_FOR_JAX = {
    "trajectory": problems.trajectory_for_jax,
    "garch": workloads_jax.garch,
    "ode_fit": workloads_jax.ode_fit,
}
BATCHES = {"small": 16, "large": 10_000}  # of the small problem


def product_in_jax(function):
    return lambda x, v, *rest: jax.jvp(lambda x: function(x, *rest), (x,), (v,))


def derivatives(kind, function, peer, count):
    """s2sad's and JAX's."""
    if kind == "jvp":
        return s2sad.jvp(function), product_in_jax(peer)
    if kind == "hvp":
        return s2sad.hvp(function), lambda *args: product_in_jax(jax.grad(peer))(*args)[1]
    if kind == "jacobian":  # no problem has many more inputs than outputs
        return s2sad.jacobian(function), jax.jacfwd(peer)
    if kind == "hessian":
        return s2sad.hessian(function), jax.hessian(peer)
    axes = (0, *[None] * (count - 1))
    return s2sad.vmap(s2sad.differentiate(function), axes), jax.vmap(jax.grad(peer), axes)


def measure(kind, name, problem, size):
    function, make_args, small, for_a_product, for_a_matrix = problem
    noise, is_product = np.random.default_rng(0), kind in ("jvp", "hvp")
    large = for_a_product if is_product else small if kind == "vmap" else for_a_matrix
    own = x, *rest = make_args(noise, *(small if size == "small" else large))
    args = (x, noise.normal(size=x.shape), *rest) if is_product else own
    if kind == "vmap":
        args = (x * noise.uniform(0.98, 1.02, (BATCHES[size], *x.shape)), *rest)
    peer = LOOPS_FOR_JAX.get(name) or compare.rebind(function, np=jax.numpy)
    ours, theirs = derivatives(kind, function, peer, len(own))
    compiled, given = jax.jit(theirs), [jax.numpy.asarray(arg) for arg in args]
    calls = {
        "s2sad": lambda: ours(*args),
        "jax": lambda: jax.block_until_ready(compiled(*given)),
    }
    for got, want in zip(*(jax.tree.leaves(call()) for call in calls.values()), strict=True):
        assert np.linalg.norm(got - want) <= 1e-8 * np.linalg.norm(want), (
            f"{kind} of {name} differs"
        )
    if kind == "hvp":
        calls["gradient"] = functools.partial(s2sad.differentiate(function), *own)
        calls["gradient"]()
    return compare.race(calls)


def describe(label, seconds, peer):
    ratio = seconds[peer] / seconds["s2sad"]
    times = "  ".join(f"{tool} {seconds[tool] * 1e6:10.1f} us" for tool in ("s2sad", peer))
    cost = (
        f"  {seconds['s2sad'] / seconds['gradient']:.1f} gradients" if "gradient" in seconds else ""
    )
    print(f"{label:34}{times}  ratio {ratio:6.2f}{cost}", flush=True)
    return ratio


def in_casadi(name, x):
    """A call that copies nothing, and the matrix that it gives."""
    import casadi

    symbols = casadi.SX.sym("x", *x.shape)  # by columns, which for this stencil is as by rows
    if name == "rosenbrock":
        function = compare.rebind(workloads.rosenbrock, np=argparse.Namespace(sum=casadi.sum1))
        matrix = casadi.hessian(function(symbols), symbols)[0]
    else:
        matrix = casadi.jacobian(problems.diffusion(symbols), symbols)
    buffer, evaluate = casadi.Function("f", [symbols], [matrix]).buffer()
    flat, entries = x.ravel(), np.empty(matrix.nnz())
    buffer.set_arg(0, memoryview(flat))
    buffer.set_res(0, memoryview(entries))
    evaluate()
    pattern = matrix.sparsity()
    found = scipy.sparse.csc_array((entries, pattern.row(), pattern.colind()), matrix.shape)
    return lambda alive=(buffer, flat, entries): evaluate(), found


def timed(call, *args):
    start = time.perf_counter()
    return call(*args), time.perf_counter() - start


def measure_sparse(scale):
    noise, side = np.random.default_rng(0), int(150 * scale**0.5)
    cases = {
        "rosenbrock": (
            s2sad.hessian(workloads.rosenbrock, sparse=True),
            10**6,
            int(30_000 * scale),
        ),
        "diffusion": (s2sad.jacobian(problems.diffusion, sparse=True), (300, 300), (side, side)),
    }
    for name, (ours, shape, shared_shape) in cases.items():
        x = noise.random(shared_shape)
        (theirs, want), building = timed(in_casadi, name, x)
        assert abs(ours(x) - want).max() <= 1e-10 * abs(want).max(), f"{name} differs"
        seconds = compare.race({"s2sad": functools.partial(ours, x), "casadi": theirs})
        describe(f"sparse   {name:15}{x.size}", seconds, "casadi")
        large = noise.random(shape)
        first, again = timed(ours, large)[1], timed(ours, large)[1]
        print(
            f"  CasADi builds in {building:.1f} s. For {large.size} unknowns s2sad prepares in",
            f"{first - again:.2f} s and evaluates in {again * 1e3:.1f} ms.",
        )


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("kinds", nargs="*", help=f"of {', '.join(KINDS)}; by default all")
    parser.add_argument("--names", nargs="+")
    parser.add_argument("--sizes", nargs="+", choices=list(BATCHES), default=list(BATCHES))
    parser.add_argument("--casadi-scale", type=float, default=1.0)
    options = parser.parse_args()
    if unknown := set(options.kinds) - set(KINDS):
        parser.error(f"unknown kind {unknown.pop()!r}")
    jax.config.update("jax_enable_x64", True)
    jax.config.update("jax_cpu_enable_async_dispatch", False)
    compare.ROUNDS = 2
    for kind in options.kinds or KINDS:
        if kind == "sparse":
            measure_sparse(options.casadi_scale)
            continue
        table = problems.ARRAY_VALUED if kind in ("jvp", "jacobian") else problems.SCALAR_VALUED
        for size in options.sizes:
            ratios = [
                describe(f"{kind:9}{name:15}{size}", measure(kind, name, problem, size), "jax")
                for name, problem in table.items()
                if name in (options.names or table)
            ]
            if ratios:
                print(f"{kind} {size}: geometric mean {statistics.geometric_mean(ratios):.2f}")


if __name__ == "__main__":
    main()
