"""The folder of generated files. Each is named by the hash of what determines it."""

from __future__ import annotations

import hashlib
import os
import tempfile
from collections.abc import Callable
from pathlib import Path

from platformdirs import user_cache_path


def directory() -> Path:
    return Path(os.environ.get("S2SAD_CACHE_DIR") or user_cache_path("s2sad"))


def digest(text: str) -> str:
    return hashlib.sha256(text.encode()).hexdigest()[:24]


def write_atomically(path: Path, text: str) -> None:
    with tempfile.NamedTemporaryFile("wb", dir=path.parent, suffix=".tmp", delete=False) as file:
        file.write(text.encode())
    Path(file.name).replace(path)


def stored(name: str, text: str) -> Path:
    """A file in the cache that holds exactly `text`."""
    path = directory() / name
    if not path.is_file() or path.read_bytes() != text.encode():
        path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
        write_atomically(path, text)
    return path


def remembered(kind: str, key: str, compute: Callable[[], str]) -> str:
    """`compute()`, which depends on `key` alone."""
    path = directory() / f"{kind}_{digest(key)}.txt"
    if path.is_file():
        checksum, _, text = path.read_bytes().decode(errors="replace").partition("\n")
        if checksum == digest(text):
            return text
    text = compute()
    stored(path.name, f"{digest(text)}\n{text}")
    return text
