"""The folder of generated files. Each is named by the hash of what determines it.

The cache only ever saves time: whatever cannot be read or written is made again.
"""

from __future__ import annotations

import atexit
import functools
import hashlib
import os
import shutil
import tempfile
import uuid
from collections import defaultdict
from contextlib import suppress
from pathlib import Path

from platformdirs import user_cache_path

MOST_BYTES = 500_000_000
_USER = os.getuid() if hasattr(os, "getuid") else 0


@functools.cache
def _temporary() -> Path:
    folder = Path(tempfile.mkdtemp(prefix="s2sad-"))
    owner = os.getpid()

    @atexit.register
    def remove() -> None:
        if os.getpid() == owner:  # and not a forked child
            shutil.rmtree(folder, ignore_errors=True)

    return folder


def directory() -> Path:
    """It holds code that gets run, so it is a folder that only this user can enter."""
    root = Path(os.environ.get("S2SAD_CACHE_DIR") or user_cache_path("s2sad")).absolute()
    folder = root / f"user-{_USER}"
    with suppress(OSError):
        root.mkdir(mode=0o700, parents=True, exist_ok=True)
        folder.mkdir(mode=0o700, exist_ok=True)
        status = folder.lstat()
        if status.st_uid == _USER and (os.name == "nt" or not status.st_mode & 0o077):
            return folder
    return _temporary()


def digest(text: str) -> str:
    return hashlib.sha256(text.encode()).hexdigest()[:24]


def write_atomically(path: Path, text: str) -> None:
    unfinished = path.with_suffix(f".{uuid.uuid4().hex}")
    try:
        unfinished.write_bytes(text.encode())
        unfinished.replace(path)
    finally:
        unfinished.unlink(missing_ok=True)


def _read(path: Path) -> str:
    with suppress(OSError):
        return path.read_bytes().decode(errors="replace")
    return ""


def stored(name: str, text: str) -> Path:
    """A file in the cache that holds exactly `text`, if the disk allows."""
    path = directory() / name
    with suppress(OSError):
        if _read(path) == text:
            path.touch()
        else:
            shrink(MOST_BYTES)
            write_atomically(path, text)
    return path


def shrink(most_bytes: int) -> None:
    """Removes the modules that were used longest ago, each with its machine code."""
    groups: dict[str, dict[Path, os.stat_result]] = defaultdict(dict)
    for path in directory().rglob("*.*"):
        with suppress(FileNotFoundError):  # another process is at work too
            groups[path.name.partition(".")[0]][path] = path.stat()
    kept = 0
    last_used = {name: max(s.st_mtime for s in g.values()) for name, g in groups.items() if g}
    for name in sorted(last_used, key=last_used.__getitem__, reverse=True):
        kept += sum(max(status.st_size, 1) for status in groups[name].values())
        for path in groups[name] if kept > most_bytes else ():
            path.unlink(missing_ok=True)


def clear() -> None:
    shrink(0)
