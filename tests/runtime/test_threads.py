import os
import signal
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

import s2sad
from tests.runtime import processes
from tests.runtime.handwritten import compiled, module_text

KERNELS = """
    @task
    def visit(chunk, chunks, visits, failing):
        if chunk == failing:
            raise IndexError("in a chunk")
        for i in range(visits.shape[1]):
            visits[chunk, i] += 1.0

    @kernel
    def launch(chunks, length, repeats, failing):
        visits = zeros((chunks, length), float64)
        for _ in range(repeats):
            parallel(visit, chunks, visits, failing)
        return visits
"""


@pytest.fixture(scope="module")
def launch():
    return compiled(KERNELS).launch


@pytest.mark.parametrize("chunks", [1, 2, 3, 32])
@pytest.mark.parametrize("length", [1, 5000])
def test_every_chunk_runs_once_per_launch(launch, chunks, length):
    assert (launch(chunks, length, 500, -1) == 500).all()


@pytest.mark.parametrize(("chunks", "failing"), [(1, 0), (8, 0), (8, 3), (8, 7)])
def test_an_exception_in_a_chunk_reaches_the_caller(launch, chunks, failing):
    with pytest.raises(IndexError, match="in a chunk"):
        launch(chunks, 100_000, 3, failing)
    assert (launch(chunks, 1000, 3, -1) == 3).all()


def test_python_threads_share_the_pool(launch):
    with ThreadPoolExecutor(8) as threads:
        results = list(threads.map(lambda k: launch(4, 2000, 100 + k, -1), range(32)))
    assert [np.unique(result).tolist() for result in results] == [[100 + k] for k in range(32)]


def test_a_loop_takes_any_number_of_arguments():
    names = ", ".join(f"v{k}" for k in range(40))
    module = compiled(f"""
        @task
        def last(chunk, chunks, out, {names}):
            out[chunk] = v0 + v39

        @kernel
        def launch(x):
            out = empty((2,), float64)
            parallel(last, 2, out, {", ".join(f"x + {k}" for k in range(40))})
            return out
    """)
    assert module.launch(0.5).tolist() == [40.0, 40.0]


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    folder = tmp_path_factory.mktemp("threads")
    (folder / "kernels.py").write_text(module_text(KERNELS))
    return folder


@pytest.mark.skipif(not os.path.isdir("/proc/self/task"), reason="counts threads as Linux does")
@pytest.mark.parametrize("limit", [1, 2])
def test_the_limit_on_threads_holds_also_after_a_fork(folder, limit):
    script = """
        import os
        from kernels import launch

        def report():
            before = len(os.listdir("/proc/self/task"))
            total = launch(8, 1000, 10, -1).sum()
            print(total, len(os.listdir("/proc/self/task")) - before, flush=True)

        launch(1, 1, 1, -1)
        report()
        if os.fork() == 0:
            report()
            os._exit(0)
        os.wait()
    """
    workers = min(limit, len(os.sched_getaffinity(0))) - 1
    printed = processes.run(folder, script, S2SAD_NUM_THREADS=str(limit))
    assert printed.splitlines() == [f"80000.0 {workers}"] * 2


def test_a_bad_limit_is_named(folder):
    with pytest.raises(AssertionError, match="S2SAD_NUM_THREADS must be a positive integer"):
        processes.run(folder, "import kernels", S2SAD_NUM_THREADS="many")


def endless_scalar(x, n):
    while n > 0:
        n = n % 7 + 1
    return x * n


def endless_sweeps(x, n):
    y = x.copy()
    for _ in range(n):
        for i in range(1, len(y)):
            y[i] = 0.5 * (y[i] + y[i - 1])
    return y[-1]


def interrupted(call):
    previous = signal.signal(signal.SIGALRM, signal.default_int_handler)
    try:
        with pytest.raises(KeyboardInterrupt):
            signal.setitimer(signal.ITIMER_REAL, 0.05)
            call()
    finally:
        signal.signal(signal.SIGALRM, previous)


needs_timer = pytest.mark.skipif(os.name == "nt", reason="needs a timer that sends a signal")


@needs_timer
def test_a_signal_stops_a_threaded_loop(launch):
    launch(2, 10, 1, -1)
    interrupted(lambda: launch(2, 10_000, 2**60, -1))
    assert (launch(2, 10, 1, -1) == 1).all()


@needs_timer
@pytest.mark.parametrize(
    ("function", "x", "expected"),
    [(endless_scalar, 1.0, 0.0), (endless_sweeps, np.ones(1000), np.eye(1000)[-1])],
)
def test_a_signal_stops_a_gradient_and_leaves_it_usable(function, x, expected):
    gradient = s2sad.differentiate(function)
    gradient(x, 0)
    interrupted(lambda: gradient(x, 2**30))
    assert np.array_equal(gradient(x, 0), expected)
