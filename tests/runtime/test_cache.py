import os
import shutil
import stat

import pytest

from s2sad import cache
from tests.runtime import processes
from tests.runtime.handwritten import module_text

# Prints the gradient, and whether Numba compiled. FAULT runs first.
SCRIPT = """
import os, sys
import numba
import s2sad

def cubic(x):
    return x * x * x

exec(os.environ.get("FAULT", ""))
gradient = s2sad.differentiate(cubic)
with numba.core.event.install_recorder("numba:compile") as compilations:
    print(gradient(2.0), "compiled" if compilations.buffer else "loaded")
"""


def files(folder):
    return [path for path in (folder / "cache").rglob("*") if path.is_file()]


@pytest.fixture(scope="module")
def original(tmp_path_factory):
    folder = tmp_path_factory.mktemp("warm")
    assert processes.run(folder, SCRIPT) == "12.0 compiled"
    return folder


@pytest.fixture
def warm(original, tmp_path):
    shutil.copytree(original, tmp_path, dirs_exist_ok=True)
    return tmp_path


def test_a_new_process_compiles_nothing(warm):
    assert processes.run(warm, SCRIPT) == "12.0 loaded"


def test_eight_processes_compile_into_one_cache(warm):
    for path in files(warm):
        if path.suffix != ".txt":  # the table of partials is kept, to save time
            path.unlink()
    running = [processes.start(warm, SCRIPT) for _ in range(8)]
    assert [processes.output(process).split()[0] for process in running] == ["12.0"] * 8
    assert processes.run(warm, SCRIPT) == "12.0 loaded"


@pytest.mark.parametrize(
    "damage", [lambda b: b[: len(b) // 2], lambda b: b[:40] + bytes(reversed(b[40:]))]
)
def test_damaged_files_are_made_again(warm, damage):
    for path in files(warm):
        path.write_bytes(damage(path.read_bytes()))
    damaged = {path: path.read_bytes() for path in files(warm)}
    assert processes.run(warm, SCRIPT) == "12.0 compiled"
    assert all(path.read_bytes() != content for path, content in damaged.items())


@pytest.mark.parametrize(
    "change",
    [
        {"NUMBA_CPU_NAME": "generic"},
        {"FAULT": "numba.__version__ += '.1'"},
        {
            "FAULT": "from s2sad.backends import module as m\n"
            "m.render = lambda *a, r=m.render: r(*a) + '#'"
        },
    ],
    ids=["processor", "numba", "s2sad"],
)
def test_code_for_another_setting_is_not_used(warm, change):
    assert processes.run(warm, SCRIPT, **change) == "12.0 compiled"


def test_a_kill_during_a_write_does_no_harm(warm):
    shutil.rmtree(next((warm / "cache").rglob("__pycache__")))
    fault = "import pathlib; pathlib.Path.replace = lambda *paths: os._exit(9)"
    with processes.start(warm, SCRIPT, FAULT=fault) as killed:
        assert killed.wait() == 9
    assert processes.run(warm, SCRIPT) == "12.0 compiled"


@pytest.mark.skipif(os.name == "nt", reason="limits the size of files")
def test_a_full_disk_does_no_harm(tmp_path):
    fault = "import resource; resource.setrlimit(resource.RLIMIT_FSIZE, (100, 100))"
    printed = processes.run(tmp_path, SCRIPT, FAULT=fault, PYTHONDONTWRITEBYTECODE="1")
    assert printed == "12.0 compiled"
    assert files(tmp_path) == []


def test_a_read_only_cache_is_read(warm):
    fault = """import pathlib
def refuse(*args, **keywords): raise PermissionError
pathlib.Path.touch = pathlib.Path.write_bytes = refuse"""
    assert processes.run(warm, SCRIPT, FAULT=fault) == "12.0 loaded"


def test_a_folder_that_cannot_be_made_is_replaced(tmp_path, monkeypatch):
    (tmp_path / "file").touch()
    monkeypatch.setenv("S2SAD_CACHE_DIR", str(tmp_path / "file" / "cache"))
    assert cache.stored("a.py", "text").read_text() == "text"


@pytest.mark.skipif(os.name == "nt", reason="uses POSIX permissions")
def test_the_cache_is_private(tmp_path, monkeypatch):
    monkeypatch.setenv("S2SAD_CACHE_DIR", str(tmp_path))
    folder = cache.directory()
    assert stat.S_IMODE(folder.stat().st_mode) == 0o700
    folder.chmod(0o777)
    assert cache.directory() != folder


def test_the_files_used_longest_ago_make_room(tmp_path, monkeypatch):
    monkeypatch.setenv("S2SAD_CACHE_DIR", str(tmp_path))
    monkeypatch.setattr(cache, "MOST_BYTES", 250)
    (tmp_path / "other.txt").write_text("not ours")
    for age, name in enumerate("abc"):
        os.utime(cache.stored(f"{name}.py", name * 100), (age, age))
    cache.stored("a.py", "a" * 100)
    cache.stored("d.py", "d" * 100)
    assert sorted(path.stem for path in cache.directory().iterdir()) == ["a", "c", "d"]
    cache.clear()
    assert [path.name for path in tmp_path.rglob("*.*")] == ["other.txt"]


def test_two_versions_of_a_module_with_one_name(tmp_path):
    """As when a generated module is made again and reloaded."""
    for factor in (2, 3):
        kernel = f"""
            @kernel
            def scaled(x):
                y = empty(1, float64)
                y[0] = {factor} * x
                return y
        """
        (tmp_path / f"version{factor}.py").write_text(module_text(kernel))
    script = """
        import importlib.util, os, pathlib

        kernels = []
        for factor in os.environ["FACTORS"]:
            path = pathlib.Path(__file__).with_name(f"version{factor}.py")
            spec = importlib.util.spec_from_file_location("gradients", path)
            spec.loader.exec_module(module := importlib.util.module_from_spec(spec))
            module.scaled(1.0)
            kernels.append(module.scaled)
        print(*(kernel(1.0)[0] for kernel in kernels))
    """
    printed = [processes.run(tmp_path, script, FACTORS=factors) for factors in ("2", "3", "23")]
    assert printed == ["2.0", "3.0", "2.0 3.0"]
