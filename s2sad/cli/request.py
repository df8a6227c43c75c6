"""What the options that the commands share ask for."""

from __future__ import annotations

import contextlib
import functools
import shlex
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import TypeVar

from s2sad.cli import terminal
from s2sad.cli.loading import Reference, load, parse_wrt
from s2sad.errors import S2sadError
from s2sad.standalone import module
from s2sad.standalone.derivatives import Subject, names_of
from s2sad.standalone.portable import Portable, make_portable

T = TypeVar("T")
_USUAL_KINDS = ("grad", "value_and_grad")


@dataclass(frozen=True)
class Request:
    functions: Sequence[str]
    signatures: Sequence[str]
    examples: Sequence[str]
    wrt: Sequence[str]
    has_aux: bool
    kinds: Sequence[str] = ()
    target: str = "cpu"

    def subjects(self) -> list[Subject]:
        signatures = self._for_each("--signature", self.signatures)
        examples = self._for_each("--example", self.examples)
        return [
            load(Reference.parse(text), parse_wrt(self.wrt), self.has_aux, *types)
            for text, *types in zip(self.functions, signatures, examples, strict=True)
        ]

    def _for_each(self, option: str, values: Sequence[str]) -> Sequence[str | None]:
        if len(values) <= 1:
            return [values[0] if values else None] * len(self.functions)
        if len(values) != len(self.functions):
            raise S2sadError(f"give {option} once, or once for each function")
        return values

    @contextlib.contextmanager
    def explaining_types(self) -> Iterator[None]:
        try:
            yield
        except Exception as error:
            if not self.signatures and not self.examples:
                error.add_note(
                    "The types came from the annotations, where none means float and an array is "
                    "a vector. Give others with --signature or --example."
                )
            raise

    def portables(self, progress: Callable[[str], None]) -> list[Portable]:
        made = []
        for subject in self.subjects():
            for kind in dict.fromkeys(self.kinds or _USUAL_KINDS):
                derivative = subject.derivative(kind, self.target)
                progress(f"Differentiating {derivative.__name__}")
                with self.explaining_types():
                    made.append(make_portable(derivative, subject.example_for(kind, derivative)))
        return made

    def module(self, output: Path | None, progress: Callable[[str], None]) -> str:
        """The text is the same wherever the command runs, and however it spells the paths."""
        portables = self.portables(progress)
        folder = output.resolve().parent if output else Path.cwd()
        sources = [Reference.parse(text).seen_from(folder) for text in self.functions]
        options = {
            "--signature": self.signatures,
            "--example": self.examples,
            "--wrt": self.wrt,
            "--derivative": self.kinds,
            "--target": [self.target] * (self.target != "cpu"),
            "-o": [output.name] if output else [],
        }
        words = [word for name, values in options.items() for v in values for word in (name, v)]
        command = shlex.join(["s2sad", "generate", *sources, *["--has-aux"] * self.has_aux, *words])
        progress("Optimising")
        text, functions = module.render(portables, sources, command)
        for function in functions:
            if conditions := " and ".join(function.conditions):
                terminal.note(f"note: {function.name} accepts only arguments where {conditions}")
        return text

    def inspect(self, view: Callable[..., T], progress: Callable[[str], None]) -> T:
        """`view(derivative, args, keywords)` for the first function and the first derivative."""
        return self._view(view, self.subjects()[0], self.kinds[0], progress)

    def _view(
        self, view: Callable[..., T], subject: Subject, kind: str, progress: Callable[[str], None]
    ) -> T:
        derivative = subject.derivative(kind, self.target)
        progress(f"Differentiating {derivative.__name__}")
        with self.explaining_types():
            example = replace(subject, example=subject.settled()).example_for(kind, derivative)
            return view(derivative, example.args, example.keywords)

    def latex(self, progress: Callable[[str], None]) -> str:
        from s2sad.inspection.formula import formula_of, latex_name, to_latex

        (subject,), formulas = self.subjects(), {}
        for kind in self.kinds or ["value_and_grad"]:
            found, name = self._view(formula_of, subject, kind, progress), latex_name(subject.name)
            if kind not in _USUAL_KINDS or subject.has_aux:
                formulas[latex_name(f"{subject.name}_{kind}")] = found
                continue
            if kind == "value_and_grad":
                formulas[name], found = found
            parts = found if isinstance(subject.wrt, tuple) else (found,)
            for variable, part in zip(names_of(subject.function, subject.wrt), parts, strict=True):
                formulas[rf"\frac{{\partial {name}}}{{\partial {latex_name(variable)}}}"] = part
        return to_latex(formulas)

    def check(self, tolerance: float | None, progress: Callable[[str], None]) -> tuple[bool, str]:
        from s2sad.checking.report import check

        (subject,) = self.subjects()
        progress(f"Checking {subject.name}")
        with self.explaining_types():
            example, function = subject.settled(), subject.function
            if example.keywords:
                function = functools.partial(function, **example.keywords)
            found = check(
                function, *example.args, wrt=subject.wrt, tolerance=tolerance, target=self.target
            )
            return bool(found), str(replace(found, name=subject.name))
