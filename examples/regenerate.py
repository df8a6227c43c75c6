"""Rebuilds generated/ and docs/generated-code.md; --check only says whether they are current."""

import subprocess
import sys
from pathlib import Path

from s2sad.standalone.module import without_support

ROOT = Path(__file__).resolve().parent.parent
PAGE = ROOT / "docs" / "generated-code.md"
SIGNATURES = {
    "rosenbrock": "float64[:]",
    "garch": "float64[3], float64[:]",
    "ode_fit": "float64[4], float64[:, 2], float",
}
INTRODUCTION = """\
# Generated code

Three functions from `examples/`, each with the code that `s2sad generate` writes for it. The whole
modules, with their support code, are in `generated/`. `python examples/regenerate.py` rebuilds them
and this page.
"""


def output_of(name):
    return ROOT / "generated" / f"{name}_gradient.py"


def generate(name, options):
    function = f"{ROOT / 'examples' / name}.py:{name}"
    command = ["generate", function, "--signature", SIGNATURES[name], "-o", output_of(name)]
    return subprocess.run(
        [sys.executable, "-m", "s2sad", *command, *options], check=False
    ).returncode


def section(name):
    source = (ROOT / "examples" / f"{name}.py").read_text(encoding="utf-8")
    module = output_of(name).read_text(encoding="utf-8")
    code = without_support(module, [f"{name}_value_and_grad"])
    return f"## {name}\n\n```python\n{source}```\n\nbecomes\n\n```text\n{code}\n```\n"


def main(options):
    status = max(generate(name, options) for name in SIGNATURES)
    if status:
        return status
    page = "\n".join([INTRODUCTION, *map(section, SIGNATURES)])
    if "--check" in options:
        return 0 if PAGE.read_text(encoding="utf-8") == page else f"{PAGE} is out of date"
    PAGE.write_text(page, encoding="utf-8")
    return 0


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]))
