"""Time value-and-gradient in s2sad beside JAX and PyTorch, in one run, after checking agreement.

    python benchmarks/compare.py [NAME ...] [--kind array|loop] [--size small|large]
        [--peers jax,torch,inductor] [--suite benchmarks/workloads_more.py] [--float32]

Needs jax and, for its two peers, torch. Every tool gets the inputs in its own array type, and all
cores. `ratio` is the fastest peer's time over s2sad's. `first` is s2sad's first call.
"""

import argparse
import importlib
import json
import statistics
import sys
import time
import types
from pathlib import Path

import numpy as np

ROUNDS = 3
ROUND_SECONDS = 0.06
SETTLE_SECONDS = 0.12  # lets the last tool's spinning worker threads go to sleep


def rebind(function, **names):
    """The same function, with some of its global names bound to another library."""
    return types.FunctionType(function.__code__, function.__globals__ | names)


def jax_call(name, kind, function, wrt, args, rewrites):
    import jax
    import jax.scipy as jsp

    jax.config.update("jax_enable_x64", args[0].dtype == np.float64)
    jax.config.update("jax_cpu_enable_async_dispatch", False)  # a thread hop can cost 60 us
    rewrites = importlib.import_module(rewrites)
    if kind == "loop":
        function = getattr(rewrites, name)
    else:
        special = {"erf": jsp.special.erf, "gammaln": jsp.special.gammaln}
        function = rebind(
            function, np=jax.numpy, solve_triangular=jsp.linalg.solve_triangular, **special
        )
    static = rewrites.STATIC.get(name, ())
    compiled = jax.jit(jax.value_and_grad(function, wrt), static_argnums=static)
    args = [a if i in static else jax.numpy.asarray(a) for i, a in enumerate(args)]
    return lambda: jax.block_until_ready(compiled(*args))


def torch_call(function, wrt, args, compiled):
    import torch

    def solve_triangular(matrix, vector, lower):
        return torch.linalg.solve_triangular(matrix, vector[:, None], upper=not lower)[:, 0]

    torch.set_default_dtype(torch.tensor(args[0]).dtype)
    as_numpy = types.ModuleType("torch_as_numpy")
    vars(as_numpy).update({k: v for k, v in vars(torch).items() if not k.startswith("_")})
    as_numpy.max, as_numpy.min = torch.amax, torch.amin
    function = rebind(
        function,
        np=as_numpy,
        erf=torch.erf,
        gammaln=torch.lgamma,
        solve_triangular=solve_triangular,
    )
    if compiled:
        function = torch.compile(function, dynamic=False)
    args = [torch.tensor(a, requires_grad=i in wrt) for i, a in enumerate(args)]
    inputs = [args[i] for i in wrt]

    def call():
        value = function(*args)
        return value.detach(), torch.autograd.grad(value, inputs)

    return call


def s2sad_call(function, wrt, args):
    import s2sad

    gradient = s2sad.value_and_grad(function, wrt=wrt)
    return lambda: gradient(*args)


def agrees(result, reference):
    tolerance = 1e-8 if np.asarray(reference[0]).dtype == np.float64 else 2e-3
    pairs = zip((result[0], *result[1]), (reference[0], *reference[1]), strict=True)
    arrays = [(np.asarray(got), np.asarray(want)) for got, want in pairs]
    return all(
        got.shape == want.shape and np.linalg.norm(got - want) <= tolerance * np.linalg.norm(want)
        for got, want in arrays
    )


def seconds_per_call(call):
    start = time.perf_counter()
    call()
    batch = max(1, int(ROUND_SECONDS / 20 / (time.perf_counter() - start)))
    times, deadline = [], time.perf_counter() + ROUND_SECONDS
    while len(times) < 3 or time.perf_counter() < deadline:
        start = time.perf_counter()
        for _ in range(batch):
            call()
        times.append((time.perf_counter() - start) / batch)
    return statistics.median(times)


def race(calls):
    """Each call's best round median, the rounds interleaved so that drift hits all alike."""
    best = dict.fromkeys(calls, float("inf"))
    for _ in range(ROUNDS):
        for tool, call in calls.items():
            time.sleep(SETTLE_SECONDS)
            best[tool] = min(best[tool], seconds_per_call(call))
    return best


def measure(name, workload, size, options):
    kind, function, wrt, make_args, small, large = workload
    args = make_args(np.random.default_rng(options.seed), *(small if size == "small" else large))
    if options.float32:
        args = [a.astype(np.float32) if np.ndim(a) and a.dtype.kind == "f" else a for a in args]
    calls = {"jax": jax_call(name, kind, function, wrt, args, options.suite.stem + "_jax")}
    for peer in ("torch", "inductor"):
        if kind == "array" and peer in options.peers:
            calls[peer] = torch_call(function, wrt, args, compiled=peer == "inductor")
    row = {"name": name, "kind": kind, "size": size}
    reference = calls["jax"]()
    assert np.isclose(function(*args), reference[0], rtol=1e-3 if options.float32 else 1e-9), (
        f"{name}: JAX's version differs"
    )
    assert all(agrees(call(), reference) for call in calls.values()), f"{name}: peers differ"
    if not options.peers_only:
        try:
            start = time.perf_counter()
            call = s2sad_call(function, wrt, args)
            result = call()
            row["first"] = time.perf_counter() - start
            ready = all(
                isinstance(a, (float, np.floating, np.ndarray)) for a in (result[0], *result[1])
            )
            if ready and agrees(result, reference):
                calls["s2sad"] = call
            else:
                row["fault"] = "WRONG RESULT"
        except Exception as error:
            row["fault"] = f"{type(error).__name__}: {error}".splitlines()[0][:80]
    row["seconds"] = seconds = race(calls)
    if "s2sad" in seconds:
        row["ratio"] = min(t for tool, t in seconds.items() if tool != "s2sad") / seconds["s2sad"]
    return row


def describe(row):
    times = "  ".join(f"{tool} {t * 1e6:10.1f} us" for tool, t in row["seconds"].items())
    end = f"ratio {row['ratio']:6.2f}  first {row['first']:.1f} s" if "ratio" in row else ""
    return f"{row['name']:20}{row['size']:7}{times}  {end}{row.get('fault', '')}"


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("names", nargs="*")
    parser.add_argument("--kind", choices=["array", "loop"])
    parser.add_argument("--size", choices=["small", "large"])
    parser.add_argument("--peers", default="jax,torch,inductor")
    parser.add_argument("--peers-only", action="store_true")
    parser.add_argument("--float32", action="store_true")
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--suite", type=Path, default=Path(__file__).with_name("workloads.py"))
    parser.add_argument("--json", type=Path, help="also write the rows here")
    options = parser.parse_args()
    sys.path.insert(0, str(options.suite.parent))
    workloads = importlib.import_module(options.suite.stem).WORKLOADS

    rows = []
    for name in options.names or workloads:
        for size in [options.size] if options.size else ["small", "large"]:
            if options.kind in (None, workloads[name][0]):
                rows.append(measure(name, workloads[name], size, options))
                print(describe(rows[-1]), flush=True)
    for kind, size in sorted({(row["kind"], row["size"]) for row in rows if "ratio" in row}):
        ratios = [
            r["ratio"] for r in rows if (r["kind"], r["size"]) == (kind, size) and "ratio" in r
        ]
        mean = statistics.geometric_mean(ratios)
        print(
            f"{kind} {size}: geometric mean {mean:.2f}, worst {min(ratios):.2f}, of {len(ratios)}"
        )
    if options.json:
        options.json.write_text(json.dumps(rows, indent=1))
    return any("fault" in row for row in rows)


if __name__ == "__main__":
    sys.exit(main())
