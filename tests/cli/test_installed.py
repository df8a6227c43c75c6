"""Each command through the installed script, and the examples."""

import os
import shutil
import subprocess
import sys
import sysconfig
from pathlib import Path
from xml.etree import ElementTree

import pytest

ROOT = Path(__file__).parents[2]
SCRIPT = shutil.which("s2sad", path=sysconfig.get_path("scripts"))
MODEL = """
    def f(x): return np.sum(x**3)
    def wrong(x): return np.sum(x * s2sad.stop_gradient(x))
    import s2sad
    ARGS = (np.arange(1.0, 4.0),)
    """


@pytest.fixture
def s2sad(write, tmp_path):
    if SCRIPT is None:
        pytest.skip("s2sad is not installed")
    write(MODEL)

    def run(words, status=0, **environment):
        done = subprocess.run(
            [SCRIPT, *words.split()],
            cwd=tmp_path,
            env=os.environ | environment,
            capture_output=True,
            encoding="utf-8",
            check=False,
        )
        assert done.returncode == status and "Traceback" not in done.stderr, done.stderr
        assert "\x1b" not in done.stdout
        return done.stdout

    return run


def test_generate_and_show(s2sad, tmp_path):
    s2sad("generate model.py:f --example ARGS -o out.py")
    shown = s2sad("show model.py:f --example ARGS")
    assert shown == (tmp_path / "out.py").read_text().replace(" -o out.py", "")


def test_graph_and_report(s2sad, tmp_path):
    s2sad("graph model.py:f --example ARGS -o f.svg")
    assert "d_x" in ElementTree.parse(tmp_path / "f.svg").getroot().itertext()
    s2sad("report model.py:f --example ARGS -o f.html")
    assert "<title>f_grad</title>" in (tmp_path / "f.html").read_text(encoding="utf-8")


def test_check_and_cache(s2sad, tmp_path):
    folder = {"S2SAD_CACHE_DIR": str(tmp_path / "cache")}
    assert "agrees" in s2sad("check model.py:f --example ARGS --target python", **folder)
    assert str(tmp_path / "cache") in (shown := s2sad("cache", **folder))
    assert "\n0 files" not in shown and "\n0 files" in s2sad("cache clear", **folder)


def test_check_fails_on_a_wrong_gradient(run, write):
    write(MODEL)
    result = run("check", "model.py:wrong", "--signature", "float64[3]", "--target", "python")
    assert result.exit_code == 1 and "differs" in result.stdout


def test_help_loads_no_heavy_package():
    command = [sys.executable, "-X", "importtime", "-m", "s2sad", "--help"]
    done = subprocess.run(command, capture_output=True, text=True, check=True, cwd=ROOT)
    loaded = {line.rpartition("|")[2].strip() for line in done.stderr.splitlines()}
    assert "Examples:" in done.stdout and "typer" in loaded
    assert loaded.isdisjoint({"numpy", "numba", "sympy", "rich", "jinja2"})


def test_the_example_fits_its_model(tmp_path):
    command = [sys.executable, shutil.copy(ROOT / "examples" / "fit_model.py", tmp_path)]
    printed = subprocess.check_output(command, cwd=tmp_path, text=True)
    assert "finds amplitude 2.01, decay 0.30, frequency 1.50" in printed
    assert "def misfit_value_and_grad(params, t, y):" in printed


def test_generated_modules_are_current():
    command = [sys.executable, ROOT / "examples" / "regenerate.py", "--check"]
    done = subprocess.run(command, capture_output=True, text=True, check=False)
    assert done.returncode == 0, f"{done.stderr}Run `python examples/regenerate.py`."
