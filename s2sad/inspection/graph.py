"""The computational graph: the user's expressions, and the pass that differentiates them."""

from __future__ import annotations

import ast
import re
from collections.abc import Iterable
from dataclasses import replace
from typing import Any

from s2sad.derivative import Derivative
from s2sad.errors import UnsupportedError
from s2sad.inspection.costs import saved_arrays
from s2sad.inspection.dataflow import Dataflow, Flow
from s2sad.inspection.drawing import Cluster, Edge, Node
from s2sad.inspection.drawing import Graph as Graph
from s2sad.inspection.observation import Note, Observation, observe
from s2sad.runtime.compiling import compiling
from s2sad.standalone.derivatives import names_of


def graph_of(derivative: Derivative, args: tuple[Any, ...], keywords: dict[str, Any]) -> Graph:
    return draw(observe(derivative, args, keywords))


def draw(observation: Observation) -> Graph:
    derivative, observer = observation.derivative, observation.observer
    if observer.root is None:
        raise UnsupportedError(
            f"{derivative.__name__} has no source of its own to draw",
            "Wrap the function in a `def` or a `lambda`.",
        )
    source, args, keywords = observer.root
    flow = Dataflow(observer.notes, source)
    inputs = _bind_inputs(flow, source.node.args, args, keywords)
    with compiling():
        result = flow.run()
    kinds = {node.kind for node in result}
    note = Note(kinds.pop() if len(kinds) == 1 else "", True, True)
    output = flow.add("result", True, note, result, source.node)
    output.location = result[-1].location if result else output.location
    graph = flow.graph
    wrt = names_of(derivative.function, getattr(derivative.transformation, "wrt", ()))
    starts = [inputs[name] for name in wrt if name in inputs] or inputs.values()
    smooth = [e for e in graph.edges if e.target not in flow.rough]
    active = _reached(starts, [(e.source, e.target) for e in smooth])
    active &= _reached([output], [(e.target, e.source) for e in smooth])
    needed = _reached([output], [(e.target, e.source) for e in graph.edges]) | {*inputs.values()}
    graph.nodes = [node for node in graph.nodes if node in needed]
    graph.edges = [edge for edge in graph.edges if edge.target in needed]
    for node in active:
        node.role = "forward"
    if hasattr(derivative.transformation, "wrt"):
        mirror = _add_mirror(graph, active, derivative.transformation.suffix == "jvp")
        _mark_saved(flow, mirror, observation)
    return graph


def _bind_inputs(
    flow: Dataflow, parameters: ast.arguments, args: list[Note], keywords: dict[str, Note]
) -> dict[str, Node]:
    names = [a.arg for a in (*parameters.posonlyargs, *parameters.args)]
    notes = dict(zip(names, args, strict=False)) | keywords
    for rest in filter(None, (parameters.vararg, parameters.kwarg)):
        notes[rest.arg] = Note("", True, True)
    at = flow.frames[0].source.node
    inputs = {n: flow.add(n, True, note, [], at) for n, note in notes.items() if note.is_data}
    bound: dict[str, Flow] = {name: [node] for name, node in inputs.items()}
    flow.variables.update(bound)
    return inputs


def _reached(starts: Iterable[Node], links: list[tuple[Node, Node]]) -> set[Node]:
    following: dict[Node, list[Node]] = {}
    for source, target in links:
        following.setdefault(source, []).append(target)
    pending, seen = list(starts), set()
    while pending:
        if (node := pending.pop()) not in seen:
            seen.add(node)
            pending += following.get(node, ())
    return seen


def _add_mirror(graph: Graph, active: set[Node], is_forward_mode: bool) -> dict[Node, Node]:
    """Each active node gets a counterpart, which handles its adjoint or its tangent."""
    clusters: dict[Cluster, Cluster] = {}

    def mirrored(cluster: Cluster) -> Cluster:
        if cluster not in clusters:
            if cluster.parent is None:
                clusters[cluster] = Cluster("tangent" if is_forward_mode else "backward")
            else:
                label = cluster.label + ", reversed" * (cluster.is_loop and not is_forward_mode)
                clusters[cluster] = Cluster(label, mirrored(cluster.parent), cluster.is_loop)
        return clusters[cluster]

    mirror = {
        node: replace(
            node,
            label=f"d_{node.label}" if node.is_tensor else f"∂ {node.label}",
            cluster=mirrored(node.cluster),
            role="forward" if is_forward_mode else "backward",
        )
        for node in graph.nodes
        if node in active
    }
    for edge in [e for e in graph.edges if e.source in active and e.target in active]:
        ends = mirror[edge.source], mirror[edge.target]
        graph.edges.append(Edge(*(ends if is_forward_mode else ends[::-1]), edge.role))
    if mirror and not is_forward_mode:
        graph.edges.append(Edge(graph.nodes[-1], mirror[graph.nodes[-1]]))
    graph.nodes += mirror.values()
    return mirror


def _mark_saved(flow: Dataflow, mirror: dict[Node, Node], observation: Observation) -> None:
    """A saved array goes to the variable that it is named after, or else to the end of its line."""
    graph, counterparts = flow.graph, set(mirror.values())
    forward = [node for node in graph.nodes if node not in counterparts]
    for array in saved_arrays(observation.variant.program):
        names = array.variable, re.sub(r"(_\d+)+$", "", array.variable)  # an element's has a suffix
        named = [n for n in forward if n.is_tensor and n.label in names]
        named = named or [n for name in names for n in flow.passed.get(name, ())]
        on_line = [n for n in forward if n.location == array.location]
        active_here = [n for n in named or on_line if n in on_line and n in mirror]
        for node in (active_here or named or on_line)[-1:]:
            node.role = "saved"
            users = [e.target for e in graph.edges if e.source is node and e.role == "flow"]
            reader = next((mirror[n] for n in (*users, node) if n in mirror), None)
            if reader and (edge := Edge(node, reader, "saved")) not in graph.edges:
                graph.edges.append(edge)
