"""The forward graph, from the user's syntax tree and the notes on its expressions.

Code that was never evaluated is left out, and the user's own functions are drawn in place.
Constants and indices stay in the text of the operation that uses them.
"""

from __future__ import annotations

import ast
import contextlib
import copy
from collections import ChainMap
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field

from s2sad.frontend.source import Source, own_nodes
from s2sad.inspection.drawing import Cluster, Edge, Graph, Node
from s2sad.inspection.observation import Note

Flow = list[Node]  # the nodes that a value may come from; none for a constant
_OPERAND = "□"
_LONGEST_LABEL = 40


def _short(text: str) -> str:
    return text if len(text) <= _LONGEST_LABEL else text[: _LONGEST_LABEL - 1] + "…"


def _base(node: ast.AST) -> str:
    """The variable that `a[i].b` reaches into."""
    while isinstance(node, (ast.Subscript, ast.Attribute, ast.Starred)):
        node = node.value
    return getattr(node, "id", "")


def _changed(node: ast.AST) -> list[str]:
    """The variables that code may assign or write to."""
    names = []
    for part in own_nodes(node):
        if isinstance(getattr(part, "ctx", None), ast.Store):
            names.append(_base(part))
        elif isinstance(part, ast.Expr) and isinstance(call := part.value, ast.Call):
            names += map(_base, [call.func, *call.args[:1]])
    return list(dict.fromkeys(names))


@dataclass
class _Frame:
    source: Source
    variables: ChainMap[str, Flow]
    returned: Flow = field(default_factory=list)
    written: set[str] = field(default_factory=set)  # in place, so that the caller sees it


class Dataflow:
    def __init__(self, notes: dict[ast.AST, Note], source: Source) -> None:
        self.notes, self.graph = notes, Graph()
        self.cluster, self.rough = Cluster("forward"), set[Node]()
        self.frames = [_Frame(source, ChainMap())]
        self.closures: dict[ast.AST, ChainMap[str, Flow]] = {}
        self.captured: dict[str, Flow] = {}
        self.passed: dict[str, Flow] = {}  # to the parameters of the functions drawn in place
        self._top = self.cluster

    @property
    def variables(self) -> ChainMap[str, Flow]:
        return self.frames[-1].variables

    def add(self, label: str, is_tensor: bool, note: Note, inputs: Flow, at: ast.AST) -> Node:
        location = self.frames[-1].source.location(at)
        node = Node(_short(label), is_tensor, note.kind, self.cluster, location)
        self.graph.nodes.append(node)
        self.graph.edges += [Edge(source, node) for source in dict.fromkeys(inputs)]
        if note.kind and not note.is_smooth:
            self.rough.add(node)
        return node

    @contextlib.contextmanager
    def _inside(self, label: str, is_loop: bool = False) -> Iterator[None]:
        outer, self.cluster = self.cluster, Cluster(_short(label), self.cluster, is_loop)
        yield
        self.cluster = outer

    def run(self) -> Flow:
        """The result of the innermost function, whose parameters are bound."""
        frame = self.frames[-1]
        if isinstance(body := frame.source.node.body, ast.expr):
            return self.value(body)
        self._block(body)
        return frame.returned

    # ---- statements

    def _block(self, body: Sequence[ast.stmt]) -> None:
        for statement in body:
            match statement:
                case ast.Assign(targets, value):
                    self._assign(targets, value)
                case ast.AnnAssign(target, _, ast.expr() as value):
                    self._assign([target], value)
                case ast.AugAssign():
                    self._update(statement)
                case ast.Return(ast.expr() as value):
                    self.frames[-1].returned += self.value(value)
                case ast.Expr(value):
                    self._effect(value)
                case ast.For() | ast.While():
                    self._loop(statement)
                case ast.If():
                    self._branch(statement)
                case ast.FunctionDef():
                    self.closures[statement] = self.variables
                case ast.Match(_, cases):
                    self._arms([(f"case {ast.unparse(case.pattern)}", case.body) for case in cases])
                case _:
                    for part in ("body", "orelse", "finalbody"):
                        self._block(getattr(statement, part, ()))

    def _assign(self, targets: Sequence[ast.expr], value: ast.expr) -> None:
        match targets, value:
            case [ast.Tuple(names)], ast.Tuple(items) if len(names) == len(items):
                flows = [self.value(item) for item in items]
                for name, item, flow in zip(names, items, flows, strict=True):
                    self._bind(name, flow, self.notes.get(item, Note()))
            case _ if value in self.notes:
                flow = self.value(value)
                for target in targets:
                    self._bind(target, flow, self.notes[value])

    def _bind(self, target: ast.expr, flow: Flow, note: Note) -> None:
        if isinstance(target, (ast.Tuple, ast.List)):
            for part in target.elts:
                self._bind(
                    getattr(part, "value", part) if isinstance(part, ast.Starred) else part,
                    flow,
                    Note(),
                )
        elif isinstance(target, ast.Name):
            note = note if note.kind else self._as_read(target.id)
            is_drawn = note.is_data or (flow and not note.kind)
            self.variables[target.id] = (
                [self.add(target.id, True, note, flow, target)] if is_drawn else []
            )
        else:
            self._write(target, "=", flow)

    def _as_read(self, name: str) -> Note:
        """The note on a variable that was assigned from no expression of its own."""
        reads = (n for n in ast.walk(self.frames[-1].source.node) if getattr(n, "id", "") == name)
        found = [self.notes[read] for read in reads if read in self.notes]
        return next((note for note in found if note.is_data), found[0] if found else Note())

    def _write(self, target: ast.expr, sign: str, flow: Flow) -> None:
        name, note = _base(target), self._as_read(_base(target))
        before = self.variables.get(name, [])
        label = f"{ast.unparse(target)} {sign} {_OPERAND if flow else '…'}"
        self._rebind(name, [self.add(label, False, note, before + flow, target)], target)

    def _rebind(self, name: str, flow: Flow, at: ast.AST) -> None:
        self.variables[name] = [self.add(name, True, self._as_read(name), flow, at)]
        self.frames[-1].written.add(name)

    def _update(self, statement: ast.AugAssign) -> None:
        flow = self.value(statement.value)
        if statement.value in self.notes and (flow or self.variables.get(_base(statement.target))):
            sign = ast.unparse(ast.AugAssign(ast.Name(""), statement.op, ast.Name(""))).strip()
            self._write(statement.target, sign, flow)

    def _effect(self, value: ast.expr) -> None:
        """A call whose result is dropped changes its receiver, or else its first argument."""
        flow = self.value(value)
        if isinstance(value, ast.Call) and flow and not self.notes[value.func].callee:
            names = [_base(part) for part in (value.func, *value.args[:1])]
            changed = [name for name in names if name in self.variables]
            if changed and isinstance(value.func, ast.Attribute):
                self._rebind(changed[0], flow, value)

    def _loop(self, loop: ast.For | ast.While) -> None:
        if isinstance(loop, ast.For):
            label, items = (
                f"for {ast.unparse(loop.target)} in {ast.unparse(loop.iter)}",
                self.value(loop.iter),
            )
        else:
            label = f"while {ast.unparse(loop.test)}"
        with self._inside(label, is_loop=True):
            heads = {}
            for name in _changed(loop):
                if name in self.variables and (note := self._as_read(name)).is_data:
                    heads[name] = self.add(name, True, note, self.variables[name], loop)
                    self.variables[name] = [heads[name]]
            if isinstance(loop, ast.For):
                self._bind(loop.target, items, Note())
            self._block(loop.body)
        for name, head in heads.items():
            ends = (end for end in self.variables[name] if end is not head)
            self.graph.edges += [Edge(end, head, "carried") for end in ends]
        self._block(loop.orelse)

    def _branch(self, branch: ast.If) -> None:
        if self.notes.get(branch.test, Note(is_data=True)).kind == "bool" and not any(
            part in self.notes for arm in branch.body for part in ast.walk(arm)
        ):
            self._block(branch.orelse)
        else:
            self._arms([(f"if {ast.unparse(branch.test)}", branch.body), ("else", branch.orelse)])

    def _arms(self, arms: Sequence[tuple[str, Sequence[ast.stmt]]]) -> None:
        own = self.variables.maps[0]
        before, merged = dict(own), dict[str, Flow]()
        for label, body in arms:
            with self._inside(label):
                self._block(body)
            if not (body and isinstance(body[-1], (ast.Return, ast.Raise))):
                for name, flow in own.items():
                    merged[name] = list(dict.fromkeys(merged.get(name, []) + flow))
            own.clear()
            own.update(before)
        own.update(merged)

    # ---- expressions

    def value(self, node: ast.expr) -> Flow:
        note = self.notes.get(node)
        match node:
            case ast.Lambda():
                self.closures[node] = self.variables
                return []
            case ast.Name(name) if name in self.variables:
                return self.variables[name]
            case ast.Tuple(items) | ast.List(items) if note and not note.is_data:
                return []
            case ast.Tuple(items) | ast.List(items):
                return [source for item in items for source in self.value(item)]
            case ast.Starred(inner):
                return self.value(inner)
            case ast.Yield(ast.expr() as inner):
                self.frames[-1].returned += self.value(inner)
                return []
            case ast.NamedExpr(target, inner):
                self._assign([target], inner)
                return self.variables.get(target.id, [])
            case ast.ListComp() | ast.GeneratorExp() if note:
                return self._comprehension(node)
            case ast.Call(function) if note and self._can_inline(self.notes.get(function, Note())):
                return self._inline(node, self.notes[function])
            case ast.Name() | ast.Attribute() if (
                note and note.is_data and not self.variables.get(_base(node)) and _base(node)
            ):
                return self._capture(node, note)
        return self._operation(node, note)

    def _capture(self, node: ast.expr, note: Note) -> Flow:
        if (text := ast.unparse(node)) not in self.captured:
            self.captured[text] = [self.add(text, True, note, [], node)]
            self.captured[text][0].cluster = self._top
        return self.captured[text]

    def _operation(self, node: ast.expr, note: Note | None) -> Flow:
        is_method = isinstance(node, ast.Call) and isinstance(node.func, ast.Attribute)
        if note and not note.is_data and not (is_method and not note.kind):
            return []
        inputs: Flow = []

        def with_operands(part: ast.AST) -> ast.AST:
            """A copy in which each child that is data has become a placeholder."""
            shown = copy.copy(part)
            for name, child in ast.iter_fields(part):
                many = [replaced(c, part) for c in (child if isinstance(child, list) else [child])]
                setattr(shown, name, many if isinstance(child, list) else many[0])
            return shown

        def replaced(child: ast.AST, parent: ast.AST) -> ast.AST:
            is_callee = is_method and child is getattr(parent, "func", None)
            if is_callee or isinstance(child, (ast.keyword, ast.Slice, ast.Tuple, ast.List)):
                return with_operands(child)
            if not isinstance(child, ast.expr) or not (flow := self.value(child)):
                return child
            inputs.extend(flow)
            return ast.Name(_OPERAND)

        label = ast.unparse(with_operands(node))
        if not inputs and not (note and note.is_data):
            return []
        return [self.add(label, False, note or Note(), inputs, node)]

    def _comprehension(self, node: ast.ListComp | ast.GeneratorExp) -> Flow:
        frame = self.frames[-1]
        outer, frame.variables = frame.variables, frame.variables.new_child()
        with contextlib.ExitStack() as loops:
            for loop in node.generators:
                items = self.value(loop.iter)
                label = f"for {ast.unparse(loop.target)} in {ast.unparse(loop.iter)}"
                loops.enter_context(self._inside(label, is_loop=True))
                self._bind(loop.target, items, Note())
            flow = self.value(node.elt)
        frame.variables = outer
        return flow

    def _can_inline(self, note: Note) -> bool:
        return note.callee is not None and all(
            f.source.node is not note.callee.node for f in self.frames
        )

    def _inline(self, call: ast.Call, note: Note) -> Flow:
        assert note.callee is not None
        parameters = note.callee.node.args
        names = [a.arg for a in (*parameters.posonlyargs, *parameters.args)]
        given = dict(zip(names[note.bound :], call.args, strict=False))
        given |= {keyword.arg: keyword.value for keyword in call.keywords if keyword.arg}
        flows = {name: self.value(argument) for name, argument in given.items()}
        if note.bound and isinstance(call.func, ast.Attribute):
            flows[names[0]] = self.value(call.func.value)
        # What `*` and `**` spread out may reach any parameter that is not accounted for.
        spread = [
            source
            for name, a in given.items()
            if isinstance(a, ast.Starred)
            for source in flows[name]
        ]
        for argument in (
            *call.args[len(names) - note.bound :],
            *(k.value for k in call.keywords if not k.arg),
        ):
            spread += self.value(argument)
        flows = {
            a.arg: spread for a in ast.walk(parameters) if isinstance(a, ast.arg) and spread
        } | flows
        self.passed |= flows
        enclosing = self.closures.get(note.callee.node, ChainMap())
        self.frames.append(frame := _Frame(note.callee, enclosing.new_child(dict(flows))))
        with self._inside(note.callee.name):
            result = self.run()
        self.frames.pop()
        for name in frame.written & given.keys():
            if (
                _base(given[name]) in self.variables
                and "[" in self._as_read(_base(given[name])).kind
            ):
                self.variables[_base(given[name])] = frame.variables[name]
        return result
