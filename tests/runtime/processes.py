"""Runs scripts in processes of their own."""

import os
import subprocess
import sys
import textwrap
from pathlib import Path

ROOT = Path(__file__).parents[2]


def start(folder, script, **environment):
    """The cache is `folder / "cache"`."""
    path = folder / "script.py"
    if not path.exists() or path.read_text() != textwrap.dedent(script):
        path.write_text(textwrap.dedent(script))
    settings = {"S2SAD_CACHE_DIR": str(folder / "cache"), "PYTHONPATH": str(ROOT), **environment}
    return subprocess.Popen(
        [sys.executable, str(path)],
        env=os.environ | settings,
        stdout=subprocess.PIPE,
        stderr=subprocess.PIPE,
        text=True,
    )


def output(process):
    try:
        printed, errors = process.communicate(timeout=300)
    finally:
        process.kill()
    assert process.returncode == 0, errors
    return printed.strip()


def run(folder, script, **environment):
    return output(start(folder, script, **environment))
