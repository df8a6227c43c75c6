"""Time value-and-gradient on a GPU beside JAX and torch.compile, after checking agreement.

    python gpu.py [NAME ...] [--peers jax,inductor]

Needs `s2sad[cuda]`, and JAX and PyTorch with CUDA. Every tool gets float64 inputs that are already
on the device, and a call is timed until the device is idle. `ratio` is the faster peer's time over
s2sad's. With NUMBA_ENABLE_CUDASIM=1 it checks tiny inputs on the CPU, and its times mean nothing.
"""

import argparse
import os
import statistics
import sys
import time

import compare
import numpy as np
import workloads
import workloads_jax

import s2sad

SIMULATED = os.environ.get("NUMBA_ENABLE_CUDASIM") == "1"
ENSEMBLE = "ode_ensemble"
# The arguments of each workload's `make_args`: tiny, then large enough to fill an H100.
SIZES = {
    "rosenbrock": ((21,), (2**26,)),
    "log_sum_exp": ((21,), (2**26,)),
    "logistic": ((13, 9), (4_000_000, 50)),
    "option_book": ((21,), (2**25,)),
    "lennard_jones": ((10,), (16_384,)),
    "springs": ((9,), (8_000_000,)),
    "kmeans": ((13, 3, 2), (1_000_000, 50, 16)),
    "mixture": ((13, 3, 2), (1_000_000, 25, 16)),
    "mlp": ((10, 8, 9, 3), (65_536, 784, 1024, 10)),
    "gaussian_process": ((9,), (6000,)),
    "wave_inversion": ((9, 3), (2048, 100)),
    "pair_loop": ((10,), (16_384,)),
    ENSEMBLE: ((13, 9), (262_144, 200)),
}


def on_device(args):
    if SIMULATED:
        return args
    import cupy

    return [cupy.asarray(a) if isinstance(a, np.ndarray) else a for a in args]


def synchronised(call):
    if SIMULATED:
        return call
    import cupy

    def run():
        result = call()
        cupy.cuda.runtime.deviceSynchronize()
        return result

    return run


def on_host(result):
    if isinstance(result, (tuple, list)):
        return tuple(map(on_host, result))
    download = getattr(result, "get", None) or getattr(result, "cpu", None)
    return np.asarray(download() if download else result)


def ensemble_calls(samples, steps):
    """One fit of an ODE for each of many parameter sets."""
    import jax

    random = np.random.default_rng(0)
    rates, *shared = workloads.WORKLOADS["ode_fit"][3](random, steps)
    args = [rates * random.uniform(0.9, 1.1, (samples, 4)), *shared]
    axes = (0, None, None)
    ours = s2sad.vmap(s2sad.value_and_grad(workloads.ode_fit, (0,)), axes, target="cuda")
    theirs = jax.jit(jax.vmap(jax.value_and_grad(workloads_jax.ode_fit, (0,)), axes))
    our_args, their_args = on_device(args), list(map(jax.numpy.asarray, args))
    return {
        "jax": lambda: jax.block_until_ready(theirs(*their_args)),
        "s2sad": synchronised(lambda: ours(*our_args)),
    }


def workload_calls(name, size, peers):
    kind, function, wrt, make_args, *_ = workloads.WORKLOADS[name]
    args = make_args(np.random.default_rng(0), *size)
    calls = {"jax": compare.jax_call(name, kind, function, wrt, args, "workloads_jax")}
    if kind == "array" and "inductor" in peers:
        import torch

        torch.set_default_device("cpu" if SIMULATED else "cuda")
        calls["inductor"] = synchronised(compare.torch_call(function, wrt, args, compiled=True))
    gradient, ours = s2sad.value_and_grad(function, wrt, target="cuda"), on_device(args)
    return calls | {"s2sad": synchronised(lambda: gradient(*ours))}


def measure(name, peers):
    """The row's ratio, or None if the tools disagree."""
    size = SIZES[name][not SIMULATED]
    calls = ensemble_calls(*size) if name == ENSEMBLE else workload_calls(name, size, peers)
    start = time.perf_counter()
    calls["s2sad"]()
    first = time.perf_counter() - start
    reference = on_host(calls["jax"]())
    wrong = [tool for tool, call in calls.items() if not compare.agrees(on_host(call()), reference)]
    if wrong:
        print(f"{name:18}{', '.join(wrong)} and JAX disagree", flush=True)
        return None
    seconds = compare.race(calls)
    ratio = min(t for tool, t in seconds.items() if tool != "s2sad") / seconds["s2sad"]
    times = "  ".join(f"{tool} {t * 1e3:8.3f} ms" for tool, t in seconds.items())
    print(f"{name:18}{times}  ratio {ratio:6.2f}  first {first:.1f} s", flush=True)
    return ratio


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("names", nargs="*", metavar="NAME", help=", ".join(SIZES))
    parser.add_argument("--peers", default="jax,inductor")
    options = parser.parse_args()
    os.environ.setdefault("XLA_PYTHON_CLIENT_PREALLOCATE", "false")  # three tools share the memory
    os.environ.setdefault("S2SAD_TAPE_MB", "16384")  # the peers keep whole tapes too
    if SIMULATED:
        compare.ROUNDS = 1
    import jax

    jax.config.update("jax_enable_x64", True)
    print(jax.devices()[0].device_kind)
    ratios = [measure(name, options.peers) for name in options.names or SIZES]
    if None in ratios:
        return 1
    print(f"geometric mean {statistics.geometric_mean(ratios):.2f}, worst {min(ratios):.2f}")
    return 0


if __name__ == "__main__":
    sys.exit(main())
