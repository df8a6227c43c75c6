"""Evaluates expressions."""

from __future__ import annotations

import ast
import operator
from collections.abc import Callable
from typing import Any

from s2sad.frontend import containers, huge, iteration, objects, operators, outside
from s2sad.frontend.branches import branch, choose, in_each_case
from s2sad.frontend.frames import Frame
from s2sad.frontend.generators import generated
from s2sad.frontend.memory import Slot
from s2sad.frontend.operators import operate, truth
from s2sad.frontend.source import FunctionNode
from s2sad.frontend.values import (
    Array,
    Function,
    Huge,
    Instance,
    Partial,
    Symbolic,
    Text,
    Value,
    is_number,
    is_static,
    number,
    python_type,
)
from s2sad.ir.operands import Operand

OPERATORS: dict[type, Callable[..., Any]] = {
    ast.Add: operator.add, ast.Sub: operator.sub, ast.Mult: operator.mul, ast.Div: operator.truediv,
    ast.FloorDiv: operator.floordiv, ast.Mod: operator.mod, ast.Pow: operator.pow,
    ast.MatMult: operator.matmul, ast.BitAnd: operator.and_, ast.BitOr: operator.or_,
    ast.BitXor: operator.xor, ast.LShift: operator.lshift, ast.RShift: operator.rshift,
    ast.Lt: operator.lt, ast.LtE: operator.le, ast.Gt: operator.gt, ast.GtE: operator.ge,
    ast.Eq: operator.eq, ast.NotEq: operator.ne, ast.USub: operator.neg, ast.UAdd: operator.pos,
    ast.Invert: operator.invert,
}  # fmt: skip


class Expressions(Frame):
    def evaluate(self, node: ast.AST | None) -> Value:
        if node is None:
            return None
        if isinstance(value := self.factor(node), Huge):
            self.t.keep_exact(value.sites)
        return value

    def factor(self, node: ast.AST) -> Value:
        """Evaluates in a place that allows for an integer which may outgrow 64 bits."""
        self.t.observe(node, value := self._handler(node)(node))
        return value

    def arithmetic(self, node: ast.AST, op: Callable[..., Any], left: Value, right: Value) -> Value:
        return huge.arithmetic(self.t, None if self.source.is_library else node, op, left, right)

    def _handler(self, node: ast.AST) -> Any:
        handler = getattr(self, f"_{type(node).__name__.lower()}", None)
        if handler is None:
            construct = type(node).__name__
            self.t.refuse(f"Python's `{construct}` is not supported", "Write it another way.")
        return handler

    def test(self, node: ast.expr) -> Operand:
        """The truth of an expression, whose value is not needed."""
        t = self.t
        if not isinstance(node, ast.BoolOp):
            return truth(t, self.evaluate(node))
        parts = [lambda part=part: number(self.test(part)) for part in node.values]
        return truth(t, self._short_circuit(node, isinstance(node.op, ast.And), parts))

    def _short_circuit(self, node: ast.AST, is_and: bool, parts: list[Any]) -> Value:
        first = parts[0]()
        if len(parts) == 1:
            return first
        arms = (lambda: self._short_circuit(node, is_and, parts[1:]), lambda: first)
        site = self.t.site(node), len(parts)
        return choose(self.t, site, truth(self.t, first), *(arms if is_and else arms[::-1]))

    def bind(self, target: ast.expr, value: Value) -> None:
        t = self.t
        if isinstance(target, ast.Name):
            self.assign_name(target.id, value)
        elif isinstance(target, ast.Subscript):
            operators.set_item(t, self.evaluate(target.value), self.evaluate(target.slice), value)
        elif isinstance(target, ast.Attribute):
            objects.set_attribute(t, self.evaluate(target.value), target.attr, value)
        else:
            assert isinstance(target, (ast.Tuple, ast.List))
            for part, item in zip(target.elts, self._unpacked(target.elts, value), strict=True):
                self.bind(part.value if isinstance(part, ast.Starred) else part, item)

    def assign_name(self, name: str, value: Value) -> None:
        if name in self.variables:
            self.store(name, value)
        else:
            assert self.function.home is not None
            outside.assign(self.t, self.function.home(name), value)

    def _unpacked(self, targets: list[ast.expr], value: Value) -> list[Value]:
        t = self.t
        star = next((i for i, part in enumerate(targets) if isinstance(part, ast.Starred)), None)
        if star is None:
            return iteration.unpacked(t, value, len(targets))
        items, after = containers.make_list(t, value), len(targets) - star - 1
        head = [containers.get_item(t, items, i) for i in range(star)]
        tail = [containers.get_item(t, items, i) for i in range(-after, 0)]
        return [*head, containers.get_item(t, items, slice(star, -after or None)), *tail]

    def _items(self, nodes: list[ast.expr]) -> tuple[Value, ...]:
        items: list[Value] = []
        for node in nodes:
            if isinstance(node, ast.Starred):
                items += iteration.listed(self.t, self.evaluate(node.value))
            else:
                items.append(self.evaluate(node))
        return tuple(items)

    def _constant(self, node: ast.Constant) -> Value:
        return node.value

    def _name(self, node: ast.Name) -> Value:
        return self.load(node.id)

    def _namedexpr(self, node: ast.NamedExpr) -> Value:
        self.bind(node.target, value := self.evaluate(node.value))
        return value

    def _attribute(self, node: ast.Attribute) -> Value:
        return self.t.attribute(self.evaluate(node.value), node.attr)

    def _subscript(self, node: ast.Subscript) -> Value:
        return operators.get_item(self.t, self.evaluate(node.value), self.evaluate(node.slice))

    def _slice(self, node: ast.Slice) -> Value:
        return slice(*map(self.evaluate, (node.lower, node.upper, node.step)))

    def _tuple(self, node: ast.Tuple) -> Value:
        return self._items(node.elts)

    def _list(self, node: ast.List) -> Value:
        result = containers.new_list(self.t)
        for item in node.elts:
            starred = isinstance(item, ast.Starred)
            value = self.evaluate(item.value if isinstance(item, ast.Starred) else item)
            containers.extend(self.t, result, value if starred else (value,))
        return result

    def _set(self, node: ast.Set) -> Value:
        return frozenset(self.t.static(self._items(node.elts), "the items of a set"))

    def _dict(self, node: ast.Dict) -> Value:
        result = containers.new_dict(self.t, {})
        for key, value in zip(node.keys, node.values, strict=True):
            if key is None:
                containers.update(self.t, result, self.evaluate(value))
            else:
                containers.set_item(self.t, result, self.evaluate(key), self.evaluate(value))
        return result

    def _binop(self, node: ast.BinOp) -> Value:
        # A long sum nests to the left, too deeply to recurse over.
        chain = [node]
        while isinstance(chain[-1].left, ast.BinOp):
            chain.append(chain[-1].left)
        value = self.factor(chain[-1].left)
        for link in reversed(chain):
            value = self.arithmetic(link, OPERATORS[type(link.op)], value, self.factor(link.right))
            self.t.observe(link, value)
        return value

    def _unaryop(self, node: ast.UnaryOp) -> Value:
        if isinstance(node.op, ast.Not):
            return number(self.t.b.let("not", self.test(node.operand)))
        return operate(self.t, OPERATORS[type(node.op)], self.evaluate(node.operand))

    def _boolop(self, node: ast.BoolOp) -> Value:
        parts = [lambda part=part: self.evaluate(part) for part in node.values]
        return self._short_circuit(node, isinstance(node.op, ast.And), parts)

    def _compare(self, node: ast.Compare) -> Value:
        operands = {-1: self.evaluate(node.left)}

        def link(position: int) -> Value:
            operands[position] = self.evaluate(node.comparators[position])
            return self._comparison(node.ops[position], operands[position - 1], operands[position])

        return self._short_circuit(node, True, [lambda i=i: link(i) for i in range(len(node.ops))])

    def _comparison(self, op: ast.cmpop, left: Value, right: Value) -> Value:
        t = self.t
        if isinstance(op, (ast.Is, ast.IsNot)):
            outcome = self.identical(left, right)
        elif isinstance(op, (ast.In, ast.NotIn)):
            outcome = truth(t, operators.contains(t, right, left))
        else:
            return operate(t, OPERATORS[type(op)], left, right)
        return number(outcome if isinstance(op, (ast.Is, ast.In)) else t.b.let("not", outcome))

    def identical(self, left: Value, right: Value) -> Operand:
        t = self.t
        if left is right or (is_static(left) and is_static(right)):
            return left is right
        if any(is_static(value) for value in (left, right)):
            flags = all(is_number(v) and python_type(v) is bool for v in (left, right))
            return flags and truth(t, operate(t, operator.eq, left, right))
        if self.source.is_library:
            return False
        if t.record_lists:  # whose items are copies
            t.use_whole_lists()
        return truth(t, t.call(operator.is_, left, right))

    def _ifexp(self, node: ast.IfExp) -> Value:
        arms = (lambda: self.evaluate(node.body), lambda: self.evaluate(node.orelse))
        return choose(self.t, self.t.site(node), self.test(node.test), *arms)

    def _call(self, node: ast.Call) -> Value:
        t, function = self.t, self.evaluate(node.func)
        if function is super and not node.args:
            return self._super()
        match node.args:
            case [ast.GeneratorExp() as lazy, *rest] if any(
                function is f for f in (any, all, next)
            ):
                return t.call(function, self._until_decided(lazy, function), *self._items(rest))
            case [ast.Starred(value=ast.Name() as name)] if function is zip:
                if fields := iteration.columns(t, self.evaluate(name)):
                    return fields
        if huge.takes_floats(function) and len(node.args) == 1 and not node.keywords:
            if not isinstance(node.args[0], ast.Starred):
                return t.call(function, huge.rounded(self.factor(node.args[0])))
        args, keywords = self._items(node.args), dict[str, Value]()
        for keyword in node.keywords:
            value = self.evaluate(keyword.value)
            keywords |= {keyword.arg: value} if keyword.arg else containers.state_of(t, value)
        return t.call(function, *args, **keywords)

    def _until_decided(self, node: ast.GeneratorExp, consumer: Value) -> Value:
        """The last item that `any`, `all` or `next` would take, as later ones might fail."""
        t, decided, found = (
            self.t,
            self.t.memory.slot(False, "decided"),
            containers.new_list(self.t),
        )

        def produce() -> None:
            item = self.evaluate(node.elt)
            if consumer is next:
                containers.append(t, found, item)
            verdict = consumer is next or truth(t, item)
            t.memory.write(decided, number(t.b.let("not", verdict) if consumer is all else verdict))

        self._comprehend(node.generators, produce, (decided,))
        if consumer is next:
            return t.call(iter, found)
        verdict = truth(t, t.memory.read(decided))
        return (number(t.b.let("not", verdict) if consumer is all else verdict),)

    def _super(self) -> Value:
        owner = self.load(self.source.node.args.args[0].arg)
        bases = owner.kind.__mro__
        inherited: dict[str, Value] = {"__init__": lambda: None}
        for base in reversed(bases[bases.index(self.function.free_name("__class__")) + 1 : -1]):
            inherited |= {
                name: Partial(f, (owner,)) for name, f in vars(base).items() if callable(f)
            }
        return Instance(self.t.memory.slot(inherited))

    def _lambda(self, node: FunctionNode) -> Function:
        arguments = node.args
        defaults: dict[int | str, Value] = {
            position: self.evaluate(default)
            for position, default in enumerate(arguments.defaults, -len(arguments.defaults))
        }
        for parameter, keyword_default in zip(
            arguments.kwonlyargs, arguments.kw_defaults, strict=True
        ):
            if keyword_default is not None:
                defaults[parameter.arg] = self.evaluate(keyword_default)
        source, free_name = self.source.nested(node), self.function.free_name
        return Function(
            source, free_name, defaults.__getitem__, None, self.variables, self.function.home
        )

    def _comprehend(
        self,
        generators: list[ast.comprehension],
        produce: Callable[[], None],
        halts: tuple[Slot, ...] = (),
    ) -> None:
        t = self.t

        def nest(clauses: list[Any], iterable: Value = None) -> None:
            if not clauses:
                produce()
            elif isinstance(clause := clauses[0], ast.comprehension):

                def each(item: Value) -> None:
                    self.bind(clause.target, item)
                    names = (n.id for n in ast.walk(clause.target) if isinstance(n, ast.Name))
                    slots, rest = [self.variables[n] for n in names], [*clause.ifs, *clauses[1:]]
                    in_each_case(t, t.site(clause), slots, lambda: nest(rest))

                items = self.evaluate(clause.iter) if iterable is None else iterable
                iteration.for_each(t, t.site(clause), items, each, halts)
            else:
                branch(t, t.site(clause), self.test(clause), lambda: nest(clauses[1:]))

        first = self.evaluate(generators[0].iter)
        targets = (node for clause in generators for node in ast.walk(clause.target))
        with self.nested([node.id for node in targets if isinstance(node, ast.Name)]):
            nest(generators, first)

    def _listcomp(self, node: ast.ListComp | ast.SetComp | ast.GeneratorExp) -> Value:
        t, result = self.t, containers.new_list(self.t)
        self._comprehend(
            node.generators, lambda: containers.append(t, result, self.evaluate(node.elt))
        )
        return result

    def _generatorexp(self, node: ast.GeneratorExp) -> Value:
        return generated(self.t, lambda: self._listcomp(node), self.t.memory.now + 1)

    def _setcomp(self, node: ast.SetComp) -> Value:
        return self.t.call(frozenset, self._listcomp(node))

    def _dictcomp(self, node: ast.DictComp) -> Value:
        t, result = self.t, containers.new_dict(self.t, {})

        def produce() -> None:
            containers.set_item(t, result, self.evaluate(node.key), self.evaluate(node.value))

        self._comprehend(node.generators, produce)
        return result

    def _yield(self, node: ast.Yield | ast.YieldFrom) -> None:
        assert self.yielded is not None
        value = self.evaluate(node.value)
        for item in value if isinstance(value, tuple) else (value,):
            if isinstance(item, Array):
                self.yielded_versions.setdefault(item.buffer, self.t.versions.get(item.buffer, 0))
        containers.extend(self.t, self.yielded, (value,) if isinstance(node, ast.Yield) else value)

    _yieldfrom = _yield

    def _joinedstr(self, node: ast.JoinedStr) -> Value:
        template, values = "", []
        for part in node.values:
            if isinstance(part, ast.FormattedValue):
                conversion = "" if part.conversion < 0 else f"!{chr(part.conversion)}"
                spec = self.t.static(self.evaluate(part.format_spec) or "", "a format")
                template += f"{{{conversion}:{spec}}}"
                values.append(self.evaluate(part.value))
            else:
                template += self.evaluate(part).replace("{", "{{").replace("}", "}}")
        if any(isinstance(value, Symbolic) or not is_static(value) for value in values):
            return Text(str.format, (template, *values))
        with self.t.as_program():
            return template.format(*values)
