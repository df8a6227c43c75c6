import runpy
import sys
import textwrap
from types import SimpleNamespace

import pytest
from typer.testing import CliRunner

from s2sad.cli.commands import app


@pytest.fixture
def run(tmp_path, monkeypatch):
    """Runs a command in this process, in `tmp_path`, and forgets the modules that it loaded."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(sys, "path", list(sys.path))
    monkeypatch.setattr(sys, "dont_write_bytecode", sys.dont_write_bytecode)

    def forget():
        for name, module in list(sys.modules.items()):
            if str(vars(module).get("__file__")).startswith(str(tmp_path)):
                del sys.modules[name]

    def invoke(*words):
        forget()
        return CliRunner().invoke(app, list(map(str, words)), catch_exceptions=False)

    yield invoke
    forget()


@pytest.fixture
def write(tmp_path):
    def write(code, name="model.py"):
        path = tmp_path / name
        path.parent.mkdir(exist_ok=True)
        path.write_text("import numpy as np\n" + textwrap.dedent(code), encoding="utf-8")
        return path

    return write


@pytest.fixture
def generate(run, write, tmp_path):
    """The module for `f` in the given code, uncompiled, with the code's own names under `own`."""

    def generate(code, *options):
        source = write(code)
        result = run("generate", "model.py:f", "-o", "out.py", "--target", "python", *options)
        assert result.exit_code == 0, result.output
        output = tmp_path / "out.py"
        return SimpleNamespace(
            **runpy.run_path(output),
            own=SimpleNamespace(**runpy.run_path(source)),
            text=output.read_text(encoding="utf-8"),
            notes=result.stderr,
        )

    return generate
