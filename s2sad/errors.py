"""The errors that s2sad raises, and the source locations that they point to."""

from __future__ import annotations

from dataclasses import dataclass
from pathlib import PurePath


@dataclass(frozen=True, slots=True)
class Location:
    """One line of the user's source."""

    file: str
    line: int
    text: str

    def __str__(self) -> str:
        return f"{PurePath(self.file).name}:{self.line}"


class S2sadError(Exception):
    """Base of every error about a program that s2sad cannot handle."""


class UnsupportedError(S2sadError):
    """A construct that s2sad refuses, with the place, the reason and a way out."""

    def __init__(self, reason: str, way_out: str, location: Location | None = None) -> None:
        super().__init__(reason, way_out, location)
        self.reason, self.way_out, self.location = reason, way_out, location

    def __str__(self) -> str:
        if self.location is None:
            return f"{self.reason}\n{self.way_out}"
        place = f"{self.location.file}:{self.location.line}"
        return f"{place}: {self.reason}\n    {self.location.text}\n{self.way_out}"
