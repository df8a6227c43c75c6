"""Finds the functions and the examples that a command names."""

from __future__ import annotations

import difflib
import importlib
import importlib.machinery
import importlib.util
import inspect
import os
import sys
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path
from types import ModuleType
from typing import Any

from s2sad.derivative import Derivative
from s2sad.errors import S2sadError
from s2sad.standalone import examples
from s2sad.standalone.derivatives import Subject
from s2sad.transforms.inputs import Wrt


@dataclass(frozen=True)
class Reference:
    """`path/to/file.py:name` or `package.module:name`."""

    place: str
    name: str

    @classmethod
    def parse(cls, text: str) -> Reference:
        place, _, name = text.rpartition(":")
        if not place or not all(part.isidentifier() for part in name.split(".")):
            raise S2sadError(
                f"{text!r} does not name a function\n"
                "Write path/to/file.py:name or package.module:name."
            )
        return cls(place, name)

    @property
    def is_file(self) -> bool:
        is_dotted = all(part.isidentifier() for part in self.place.split("."))
        return not is_dotted or self.place.endswith(".py")

    def seen_from(self, folder: Path) -> str:
        if not self.is_file:
            return f"{self.place}:{self.name}"
        relative = os.path.relpath(Path(self.place).resolve(), folder.resolve())
        return f"{Path(relative).as_posix()}:{self.name}"


def _suggestion(wanted: str, known: Iterable[str]) -> str:
    near = difflib.get_close_matches(wanted, list(known))
    return f"\nDid you mean {' or '.join(near)}?" if near else ""


def _import_file(given: Path) -> ModuleType:
    """As a member of its package, with the folder that holds the package first on the path."""
    path = given.resolve()
    if not path.is_file():
        siblings = (str(sibling) for sibling in given.parent.glob("*.py"))
        raise S2sadError(f"there is no file {given}{_suggestion(str(given), siblings)}")
    root = next(folder for folder in path.parents if not (folder / "__init__.py").is_file())
    sys.path.insert(0, str(root))
    *packages, stem = path.relative_to(root).with_suffix("").parts
    if packages:
        return importlib.import_module(".".join(packages + [stem] * (stem != "__init__")))
    name = stem
    while name in sys.modules:  # a file such as random.py must not hide the real module
        if getattr(sys.modules[name], "__file__", None) == str(path):
            return sys.modules[name]
        name += "_"
    loader = importlib.machinery.SourceFileLoader(name, str(path))
    spec = importlib.util.spec_from_loader(name, loader)
    assert spec is not None
    module = sys.modules[name] = importlib.util.module_from_spec(spec)
    loader.exec_module(module)
    return module


def _import(reference: Reference) -> ModuleType:
    sys.path.insert(0, os.getcwd())  # as under `python -m`
    sys.dont_write_bytecode = True  # which a quick edit of the same size would leave stale
    try:
        if reference.is_file:
            return _import_file(Path(reference.place))
        return importlib.import_module(reference.place)
    except SystemExit:
        raise S2sadError(
            f"{reference.place} exits while it is imported\n"
            'Put its script part under `if __name__ == "__main__":`.'
        ) from None
    except Exception as error:
        if not isinstance(error, S2sadError):
            error.add_note(f"while importing {reference.place}")
        raise


def _member(module: ModuleType, reference: Reference, name: str) -> Any:
    found = module
    for part in name.split("."):
        if not hasattr(found, part):
            raise S2sadError(f"{reference.place} has no `{name}`{_suggestion(part, dir(found))}")
        found = getattr(found, part)
    return found


def parse_wrt(texts: Sequence[str]) -> Wrt | None:
    """`x` is one argument; `x,y` and `x,` are tuples, as in Python."""
    parts = [part.strip() for text in texts for part in text.split(",")]
    wrt = tuple(int(p) if p.removeprefix("-").isdecimal() else p for p in parts if p)
    return None if not wrt else wrt[0] if len(parts) == 1 else wrt


def load(
    reference: Reference, wrt: Wrt | None, has_aux: bool, signature: str | None, example: str | None
) -> Subject:
    if signature is not None and example is not None:
        raise S2sadError("--signature and --example both give the types\nKeep one of them.")
    module = _import(reference)
    function, own_wrt = _member(module, reference, reference.name), 0
    if isinstance(function, Derivative) and "." not in reference.name:
        # Under a decorator of ours, the name stands for the function that was written.
        if getattr(function.function, "__name__", None) == reference.name:
            own_wrt = getattr(function.transformation, "wrt", 0)
            has_aux = has_aux or getattr(function.transformation, "has_aux", False)
            function = function.function
    if not callable(function):
        raise S2sadError(f"`{reference.name}` is a {type(function).__name__}, not a function")
    if example is not None:
        if not isinstance(args := _member(module, reference, example), (tuple, list)):
            raise S2sadError(
                f"`{example}` is a {type(args).__name__}, not a tuple of arguments\n"
                f"Write {example} = (x,) for a single argument."
            )
        given = examples.from_arguments(args)
    elif signature is not None:
        given = examples.from_signature(signature)
    else:
        given = examples.from_annotations(inspect.signature(function))
    name = reference.name.replace(".", "_")
    return Subject(name, function, given, own_wrt if wrt is None else wrt, has_aux)
