"""Named arrays in a versioned `.npz` file, which holds no pickle."""

from __future__ import annotations

import os
import tempfile
import zipfile
from pathlib import Path
from typing import Any

import numpy as np

from s2sad.optim.kernels import Vector

VERSION = 1
File = str | os.PathLike[str]


def write(file: File, method: str, arrays: dict[str, Vector]) -> None:
    """The file is replaced whole or not at all."""
    contents: dict[str, Any] = {"version": VERSION, "method": method, **arrays}
    with tempfile.TemporaryDirectory(dir=Path(file).parent) as folder:
        with open(draft := Path(folder, "draft"), "wb") as stream:
            np.savez(stream, **contents)
            stream.flush()
            os.fsync(stream.fileno())
        draft.replace(file)


def read_into(file: File, method: str, arrays: dict[str, Vector]) -> None:
    """Changes nothing unless the file matches in every name, shape and type."""
    try:
        with open(file, "rb") as stream, np.lib.npyio.NpzFile(stream) as archive:
            saved = dict(archive)
        version, saved_method = saved.pop("version").item(), saved.pop("method").item()
    except (zipfile.BadZipFile, KeyError, ValueError) as error:
        raise ValueError(f"{file} is not a checkpoint, or is damaged: {error}") from error
    if version != VERSION:
        raise ValueError(f"{file} has format version {version}, and s2sad reads {VERSION}")
    if saved_method != method:
        raise ValueError(f"{file} was saved by {saved_method}, not {method}")
    for name in saved | arrays:
        found, needed = _described(saved.get(name)), _described(arrays.get(name))
        if found != needed:
            raise ValueError(f"{name} is {found} in {file}, but {needed} in the optimiser")
    for name, array in arrays.items():
        array[...] = saved[name]


def _described(array: Vector | None) -> str:
    return "absent" if array is None else f"{array.dtype}{list(array.shape)}"
