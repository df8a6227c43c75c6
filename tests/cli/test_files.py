"""The files that commands read and write, and what they say when they cannot."""

import os
import runpy
import shlex

import pytest

PLAIN = "import numpy as np\n\n\ndef f(x):\n    größe = np.sin(x)  # é\n    return größe * x\n"
GENERATE = "generate", "model.py:f", "--target", "python", "-o", "out/grad.py"


@pytest.mark.parametrize(
    "content",
    [
        PLAIN.replace("\n", "\r\n").encode(),
        PLAIN.encode("utf-8-sig"),
        PLAIN.replace("    ", "\t").rstrip().encode(),
        PLAIN.replace("import numpy as np\n\n", "# coding: latin-1\nimport numpy as np\n").encode(
            "latin-1"
        ),
        PLAIN.replace("\n\n\n", "\n\x0c\n\n").encode(),
        (PLAIN + "print('loaded')\nif __name__ == '__main__':\n    raise SystemExit(3)\n").encode(),
        PLAIN.replace("\n\n\n", "\nimport s2sad\n@s2sad.differentiate\n").encode(),
    ],
    ids=["crlf", "bom", "tabs", "latin-1", "form feed", "script", "decorated"],
)
def test_however_a_source_is_saved_the_code_is_the_same(run, tmp_path, content):
    path, outputs = tmp_path / "my models" / "mödel 1.py", []
    path.parent.mkdir()
    for version in (PLAIN.encode(), content):
        path.write_bytes(version)
        outputs.append(run("show", f"{path}:f", "--target", "python").stdout)
    assert "def f_grad" in outputs[0] and outputs[1] == outputs[0]


@pytest.mark.parametrize("reference", ["package/model.py:f", "package.model:f"])
def test_a_member_of_a_package_with_other_decorators(run, write, reference):
    write("", "package/__init__.py")
    write("def cube(x): return x**3", "package/helpers.py")
    code = """
        import functools
        from .helpers import cube
        def doubled(function):
            return functools.wraps(function)(lambda *args, **named: 2 * function(*args, **named))
        @doubled
        def f(x): return cube(x)
        """
    write(code, "package/model.py")
    assert run("generate", reference, "--target", "python", "-o", "out.py").exit_code == 0
    assert runpy.run_path("out.py")["f_grad"](2.0) == 24


def test_several_functions_from_a_file_named_like_a_library(run, write):
    write("def f(x): return x * x\ndef g(v): return np.sum(v**3)", "random.py")
    words = "generate random.py:f random.py:g -s float -s float64[:] --target python -o out.py"
    assert run(*words.split()).exit_code == 0
    module = runpy.run_path("out.py")
    assert module["f_grad"](3.0) == 6 and module["g_grad"]([1, 2]).tolist() == [3, 12]


def test_check_and_the_command_in_the_header(run, write, tmp_path, monkeypatch):
    source, output = write("RATE = 2.0\ndef f(x): return RATE * x * x"), tmp_path / "out/grad.py"
    assert run(*GENERATE, "--check").exit_code == 1 and not output.exists()
    assert run(*GENERATE).exit_code == 0
    text = output.read_text()
    assert "module format 1" in text and str(tmp_path) not in text
    assert os.listdir(output.parent) == ["grad.py"]

    monkeypatch.chdir(output.parent)
    command = shlex.split(next(line for line in text.splitlines() if "s2sad generate" in line))
    output.write_bytes(text.replace("\n", "\r\n").encode())
    assert run(*command[1:], "--check").exit_code == 0
    source.write_text(source.read_text().replace("2.0", "3.0"))
    result = run(*command[1:], "--check")
    assert result.exit_code == 1 and "out of date" in result.stderr
    assert output.read_text() == text


@pytest.mark.parametrize("command", ["generate", "report"])
def test_a_foreign_file_is_only_replaced_by_force(run, write, command):
    source = write("def f(x): return x * x")
    mine = write("precious = 1", "mine.py")
    words = command, f"{source}:f", "-o", mine, "--target", "python"
    result = run(*words)
    assert result.exit_code == 2 and "--force" in result.stderr and "precious" in mine.read_text()
    assert run(*words, "--force").exit_code == 0 and "precious" not in mine.read_text()
    assert run(*words).exit_code == 0


@pytest.mark.parametrize(
    ("words", "message"),
    [
        ("model.py", "path/to/file.py:name"),
        ("modle.py:loss", "Did you mean model.py"),
        ("model.py:los", "Did you mean loss"),
        ("no.such.module:f", "No module named 'no'"),
        ("model.py:DATA", "not a function"),
        ("model.py:loss -s float64[:", "cannot read the signature"),
        ("model.py:loss -s flot64[:]", "`flot64` is not a type"),
        ("model.py:loss -s float64[1:2]", "an axis is `:` or a length"),
        ("model.py:loss -s float,float", "too many positional arguments"),
        ("model.py:loss -e DATA", "not a tuple of arguments"),
        ("model.py:loss -e DATA -s float", "Keep one of them"),
        ("model.py:loss -s float64[:] --wrt y", "not one of the parameters (x)"),
        ("model.py:loss", "--signature or --example"),
        ("model.py:vector -s float64[:]", "s2sad.jacobian"),
        ("model.py:noisy", "neither hold nor import"),
        ("model.py:loss -s float64[:] -o model.py/out.py", "model.py"),
        ("broken.py:f", "broken.py:2: import missing_package"),
        ("invalid.py:f", "SyntaxError"),
        ("script.py:f", "exits while it is imported"),
    ],
)
def test_mistakes_get_a_short_message(run, write, words, message):
    write(
        """
        DATA, RANDOM = np.ones(3), np.random.default_rng(0)
        def loss(x): return x[0] * x[1]
        def vector(x): return 2 * x
        def noisy(x): return x * RANDOM.normal()
        """
    )
    write("import missing_package", "broken.py")
    write("def f(:", "invalid.py")
    write("raise SystemExit", "script.py")
    result = run("generate", *words.split(), "--target", "python")
    assert result.exit_code == 2 and message in result.stderr
    assert not result.stdout and len(result.stderr.splitlines()) <= 7
