"""Runs each with_*.py in a process of its own, as the frameworks' native libraries clash."""

import importlib.util
import subprocess
import sys
from pathlib import Path

import pytest


@pytest.mark.parametrize("framework", ["jax", "paddle", "tensorflow", "torch"])
def test_framework(framework):
    if importlib.util.find_spec(framework) is None:
        pytest.skip(f"{framework} is not installed")
    file = Path(__file__).with_name(f"with_{framework}.py")
    # Without conftest.py it inherits this cache, so shared functions compile once.
    command = [sys.executable, "-m", "pytest", "-q", "--noconftest", "-p", "no:cacheprovider", file]
    finished = subprocess.run(command, capture_output=True, text=True)
    assert finished.returncode == 0, finished.stdout + finished.stderr
