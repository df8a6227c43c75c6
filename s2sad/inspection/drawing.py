"""A graph of operations and tensors, and the formats that it can be written in."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Literal

from s2sad.errors import Location
from s2sad.standalone.files import SIGNATURE

_FILLS = {"forward": "#dbeafe", "backward": "#fde2e2", "inactive": "#f1f1f1", "saved": "#fde68a"}


@dataclass(eq=False)
class Cluster:
    """A pass, a loop, an arm of a branch, or a call of one of the user's functions."""

    label: str
    parent: Cluster | None = None
    is_loop: bool = False


@dataclass(eq=False)
class Node:
    label: str
    is_tensor: bool  # or else an operation
    kind: str  # of the tensor, or of the operation's result
    cluster: Cluster
    location: Location | None = None
    role: Literal["forward", "backward", "inactive", "saved"] = "inactive"

    @property
    def lines(self) -> list[str]:
        details = [self.kind * self.is_tensor, "saved" * (self.role == "saved")]
        return [self.label, *filter(None, details)]


@dataclass(frozen=True)
class Edge:
    source: Node
    target: Node
    role: Literal["flow", "carried", "saved"] = "flow"  # "carried" leads to the next iteration

    @property
    def label(self) -> str:
        """The tensor between two operations, which has no name and so no node of its own."""
        is_unnamed = self.role == "flow" and not (self.source.is_tensor or self.target.is_tensor)
        made_by = self.target if self.target.role == "backward" else self.source
        return made_by.kind if is_unnamed else ""


def _printable(text: str) -> str:
    return "".join(c if c.isprintable() else " " for c in text)


def _dot_string(*lines: str) -> str:
    escapes = str.maketrans({"\\": "\\\\", '"': '\\"', "&": "&amp;"})
    return '"' + "\\n".join(_printable(line).translate(escapes) for line in lines) + '"'


def _mermaid_string(*lines: str) -> str:
    def escaped(line: str) -> str:
        return "".join(c if c.isalnum() or c in " .,_" else f"#{ord(c)};" for c in _printable(line))

    return '"' + "<br>".join(map(escaped, lines)) + '"'


@dataclass
class Graph:
    """Boxes are operations, and rounded nodes are named tensors."""

    nodes: list[Node] = field(default_factory=list)
    edges: list[Edge] = field(default_factory=list)

    def __repr__(self) -> str:
        return f"<s2sad graph of {len(self.nodes)} nodes and {len(self.edges)} edges>"

    def _outline(self) -> Iterator[tuple[int, Cluster | Node | None]]:
        """Nodes and the clusters around them, with their depths. None closes a cluster."""
        members: dict[Cluster | None, dict[Cluster | Node, None]] = {}
        for node in self.nodes:
            inner: Cluster | Node | None = node
            while inner is not None:
                outer = inner.cluster if isinstance(inner, Node) else inner.parent
                members.setdefault(outer, {})[inner] = None
                inner = outer

        def visit(
            cluster: Cluster | None, depth: int
        ) -> Iterator[tuple[int, Cluster | Node | None]]:
            for member in members.get(cluster, ()):
                yield depth, member
                if isinstance(member, Cluster):
                    yield from visit(member, depth + 1)
                    yield depth, None

        return visit(None, 1)

    def to_dot(self) -> str:
        names = {node: f"n{k}" for k, node in enumerate(self.nodes)}
        font = 'fontname="Helvetica"'
        lines = [
            f"// {SIGNATURE}",
            "digraph derivative {",
            f"  graph [{font}, fontsize=11, ranksep=0.22, nodesep=0.2, newrank=true]",
            f'  node [{font}, fontsize=11, shape=box, height=0.25, color="#64748b"]',
            f'  edge [{font}, fontsize=9, arrowsize=0.6, color="#64748b", fontcolor="#64748b"]',
        ]
        for count, (depth, item) in enumerate(self._outline()):
            if isinstance(item, Node):
                style = "filled,rounded" if item.is_tensor else "filled"
                place = f"{item.location}  {item.location.text}" if item.location else item.label
                tooltip = _dot_string(place)
                text = (
                    f'{names[item]} [id="{names[item]}", label={_dot_string(*item.lines)}, '
                    f'style="{style}", fillcolor="{_FILLS[item.role]}", tooltip={tooltip}]'
                )
            elif item is None:
                text = "}"
            else:
                text = (
                    f"subgraph cluster_{count} {{ label={_dot_string(item.label)}; "
                    f'color="#94a3b8"; style={"dashed" if item.is_loop else "rounded"}'
                )
            lines.append("  " * depth + text)
        for edge in self.edges:
            source, target = edge.source, edge.target
            options = {
                "flow": f"label={_dot_string(' ' + edge.label)}" if edge.label else "",
                "carried": "style=dashed, constraint=false",
                "saved": 'style=dotted, constraint=false, color="#b45309"',
            }[edge.role]
            if edge.role == "flow" and source.role == target.role == "backward":
                # Drawn upwards, so that each step stands beside the one that it undoes.
                source, target, options = target, source, f"dir=back {options}".strip()
            elif edge.role == "flow" and target.role == "backward":
                lines.append(f"  {{ rank=same; {names[source]}; {names[target]} }}")
            lines.append(f"  {names[source]} -> {names[target]}{f' [{options}]' * bool(options)}")
        return "\n".join([*lines, "}", ""])

    def to_mermaid(self) -> str:
        names = {node: f"n{k}" for k, node in enumerate(self.nodes)}
        lines = ["flowchart TB", f"%% {SIGNATURE}"]
        for count, (depth, item) in enumerate(self._outline()):
            if isinstance(item, Node):
                label = _mermaid_string(*item.lines)
                shape = f"([{label}])" if item.is_tensor else f"[{label}]"
                text = f"{names[item]}{shape}:::{item.role}"
            else:
                text = f"subgraph c{count} [{_mermaid_string(item.label)}]" if item else "end"
            lines.append("  " * depth + text)
        for edge in self.edges:
            arrow = "-->" if edge.role == "flow" else "-.->"
            label = f"|{_mermaid_string(edge.label)}|" if edge.label else ""
            lines.append(f"  {names[edge.source]} {arrow}{label} {names[edge.target]}")
        lines += [f"  classDef {role} fill:{fill},color:#000" for role, fill in _FILLS.items()]
        return "\n".join([*lines, ""])

    def to_svg(self) -> str:
        import pygraphviz

        drawn = pygraphviz.AGraph(string=self.to_dot()).draw(format="svg", prog="dot").decode()
        return f"<!-- {SIGNATURE} -->\n{drawn[drawn.index('<svg') :]}"

    _repr_svg_ = to_svg
