"""One self-contained page: source and generated code side by side, with graph and costs."""

from __future__ import annotations

import html
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import PurePath
from typing import Any

import jinja2
from markupsafe import Markup
from pygments import highlight
from pygments.formatters import HtmlFormatter
from pygments.lexers import PythonLexer

from s2sad.backends.support import TEMPLATES
from s2sad.derivative import Derivative
from s2sad.errors import Location
from s2sad.inspection import costs
from s2sad.inspection.graph import draw
from s2sad.inspection.observation import Observation, observe
from s2sad.optimize import pipeline
from s2sad.runtime.compiling import compiling
from s2sad.standalone.files import SIGNATURE


@dataclass(frozen=True)
class _Row:
    code: Markup
    number: int
    key: int | None  # shared by a line of source and all that was generated for it


class _Keys:
    """Numbers the lines of source, so that no path of the user's gets into the page."""

    def __init__(self) -> None:
        self._known: dict[tuple[str, int], int] = {}

    def __call__(self, at: Location | None) -> int | None:
        return self._known.setdefault((at.file, at.line), len(self._known)) if at else None


def _highlighted(lines: Iterable[str]) -> list[Markup]:
    text = "\n".join(line.rstrip("\r\n") for line in lines)
    marked = highlight(text, PythonLexer(stripnl=False), HtmlFormatter(nowrap=True))
    return [Markup(line) for line in marked.split("\n")]


def _sources(observation: Observation, key: _Keys) -> list[tuple[str, list[_Row]]]:
    """The function, and those that it calls."""
    observer = observation.observer
    assert observer.root is not None
    callees = (note.callee for note in observer.notes.values() if note.callee)
    listings, shown = [], set()
    for source in (observer.root[0], *callees):
        numbers = range(source.node.lineno, (source.node.end_lineno or 0) + 1)
        if (source.file, numbers[0]) not in shown:
            shown |= {(source.file, number) for number in numbers}
            lines = _highlighted(source.lines[number - 1] for number in numbers)
            rows = [
                _Row(code, number, key(Location(source.file, number, "")))
                for code, number in zip(lines, numbers, strict=False)
            ]
            listings.append((PurePath(source.file).name, rows))
    return listings


def _generated(observation: Observation, key: _Keys) -> list[_Row]:
    lines: list[tuple[str, Location | None]] = []
    for function in observation.variant.functions:
        lines += [(f"@{function.decorator}", None)]
        lines += [(f"def {function.name}({', '.join(function.parameters)}):", None)]
        lines += [("    " * line.depth + line.text, line.location) for line in function.lines]
        lines += [("", None)]
    marked = zip(_highlighted(text for text, _ in lines), lines[:-1], strict=False)
    return [_Row(code, number, key(at)) for number, (code, (_, at)) in enumerate(marked, 1)]


def page(derivative: Derivative, args: tuple[Any, ...], keywords: dict[str, Any]) -> str:
    observation, key = observe(derivative, args, keywords), _Keys()
    graph, compiled = draw(observation), observation.variant.program
    with compiling():
        derived = observation.specialisation.program
        stages = derived, pipeline.run(derived, pipeline.CLEAN), compiled
    counts = [costs.operation_counts(program) for program in stages]
    formatter: Any = HtmlFormatter()
    environment = jinja2.Environment(
        loader=jinja2.FileSystemLoader(TEMPLATES), autoescape=True, trim_blocks=True
    )
    return environment.get_template("report.html.jinja").render(
        signature=SIGNATURE,
        name=derivative.__name__,
        summary=derivative.summary.replace("`", ""),
        target=derivative.target,
        highlighting=Markup(formatter.get_style_defs(".listing")),
        sources=_sources(observation, key),
        generated=_generated(observation, key),
        graph=Markup(graph.to_svg()),
        node_keys=[key(node.location) for node in graph.nodes],
        saved=costs.saved_arrays(compiled),
        recomputed=costs.recomputed(compiled),
        nests=costs.nests(compiled),
        counts={category: [count[category] for count in counts] for category in costs.CATEGORIES},
        key=key,
    )


def notebook_view(derivative: Derivative) -> str | None:
    """The page in a frame of its own, once a call has said what the arguments are like."""
    if not derivative.specialisations.variants:
        return None
    content = html.escape(page(derivative, *derivative.examples((), {})))
    style = "width: 100%; height: 640px; border: 0"
    return f'<iframe sandbox="allow-scripts" style="{style}" srcdoc="{content}"></iframe>'
