"""Formats a module with Ruff, so that it passes the checks of the project that takes it in."""

from __future__ import annotations

import json
import subprocess

from ruff import find_ruff_bin

from s2sad.standalone.files import LINT_NOTE

_TIDYING = "I,F401,SIM201,SIM202,SIM208,PIE790,PIE808"  # with fixes that cannot change a result
_COMMON_RULES = "B,E,F,I,UP,W"  # beyond the defaults
# Other line lengths would lay the code out differently, and then `--check` would be of no use.
_KEEP_LAYOUT = "# fmt: off"


def _ruff(text: str, *arguments: str) -> str:
    command = [find_ruff_bin(), *arguments, "--isolated", "--no-cache", "--quiet", "-"]
    command += ["--target-version", "py311"]
    return subprocess.run(
        command, input=text.encode(), capture_output=True, check=True
    ).stdout.decode()


def laid_out(text: str) -> str:
    """What is left to object to, such as a long line of the user's, is waived by name."""
    text = _ruff(text, "check", "--select", _TIDYING, "--fix-only", "--unsafe-fixes")
    marker, _, code = _ruff(text, "format").partition("\n")
    options = "--extend-select", _COMMON_RULES, "--output-format", "json", "--exit-zero"
    findings = json.loads(_ruff(code, "check", *options, "--line-length", "88"))
    rules = sorted({finding["code"] for finding in findings})
    # RUF100 would object to the waiver wherever one of its rules is not in use.
    waiver = [f"{LINT_NOTE} {', '.join(dict.fromkeys([*rules, 'RUF100']))}"] if rules else []
    return "\n".join([marker, *waiver, _KEEP_LAYOUT, code])
