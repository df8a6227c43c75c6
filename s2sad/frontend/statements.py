"""Executes statements."""

from __future__ import annotations

import ast
import functools
import importlib
from collections.abc import Callable, Sequence
from dataclasses import replace

import numpy as np

from s2sad.frontend import containers, iteration, objects, operators, patterns
from s2sad.frontend.branches import branch, choose, unless_set
from s2sad.frontend.expressions import OPERATORS, Expressions
from s2sad.frontend.generators import generated
from s2sad.frontend.loops import Repetition, repeat
from s2sad.frontend.memory import Slot, force
from s2sad.frontend.operators import truth
from s2sad.frontend.source import names_read, own_nodes
from s2sad.frontend.trace import Raised
from s2sad.frontend.values import (
    UNBOUND,
    Array,
    Complex,
    Mutable,
    Perhaps,
    Value,
    is_static,
    number,
)
from s2sad.ir.operands import Index

Body = Sequence[ast.stmt]


def _always_leaves(body: Body) -> bool:
    last = body[-1] if body else None
    if isinstance(last, ast.If):
        return _always_leaves(last.body) and _always_leaves(last.orelse)
    return isinstance(last, (ast.Return, ast.Break, ast.Continue, ast.Raise))


def _is_endless(node: ast.AST) -> bool:
    if not isinstance(node, ast.While) or not isinstance(node.test, ast.Constant):
        return False
    return not any(isinstance(n, (ast.Break, ast.Return, ast.Raise)) for n in own_nodes(node))


class Statements(Expressions):
    def run(self) -> Value:
        """The function's result, once its parameters are bound."""
        t, node = self.t, self.source.node
        if isinstance(node, ast.Lambda):
            self.locate(node.body)
            return self.evaluate(node.body)
        if self.source.is_generator:
            return generated(t, lambda: self._generate(node), self.born)
        self.execute(node.body)
        result = t.memory.read(self.result)
        if isinstance(result, Perhaps) and result.value is not None:
            reason = f"`{node.name}` returns nothing on the path that was taken"
            t.require(result.assigned, t.refusal(reason, "Return a value on every path."))
        return (
            None if result is UNBOUND else result.value if isinstance(result, Perhaps) else result
        )

    def _generate(self, node: ast.FunctionDef) -> Value:
        t = self.t
        self.yielded = containers.new_list(t)
        if any(map(_is_endless, own_nodes(node))):
            t.refuse(
                f"the generator `{node.name}` never ends, and generators run ahead here",
                "Give it a number of items to stop at.",
            )
        self.execute(node.body)
        if any(t.versions.get(b, 0) != then for b, then in self.yielded_versions.items()):
            t.refuse(
                f"`{node.name}` changes an array after it has yielded it", "Yield a copy instead."
            )
        return self.yielded

    def execute(self, body: Body) -> None:
        t = self.t
        for position, node in enumerate(body):
            self.locate(node)
            if isinstance(node, ast.If) and (
                _always_leaves(node.body) or _always_leaves(node.orelse)
            ):
                # What follows belongs to the arm that does not leave, and so needs no flag.
                arms = ([*arm, *body[position + 1 :]] for arm in (node.body, node.orelse))
                then, otherwise = arms
                self._branch(node, then, otherwise)
                return
            if hasattr(node, "body"):
                self._handler(node)(node)
            else:
                self.in_each_case(node, functools.partial(self._handler(node), node))
            if t.memory.read(self.skipping) is not False:
                if position + 1 < len(body):
                    self._unless_skipping(
                        node, functools.partial(self.execute, body[position + 1 :])
                    )
                return

    def _unless_skipping(self, node: ast.AST, action: Callable[[], None]) -> None:
        implied = (self.returned, *self.breaks[-1:])
        unless_set(self.t, self.t.site(node), (self.skipping,), action, implied)

    def _branch(self, node: ast.If, then: Body, otherwise: Body) -> None:
        t = self.t
        arms = (lambda: self.execute(then), lambda: self.execute(otherwise))
        self.in_each_case(node.test, lambda: branch(t, t.site(node), self.test(node.test), *arms))

    def _if(self, node: ast.If) -> None:
        self._branch(node, node.body, node.orelse)

    def _expr(self, node: ast.Expr) -> None:
        self.evaluate(node.value)

    def _pass(self, node: ast.stmt) -> None:
        pass

    _global = _nonlocal = _pass

    def _assign(self, node: ast.Assign) -> None:
        to_names = all(isinstance(t, ast.Name) and t.id in self.variables for t in node.targets)
        value = self.factor(node.value) if to_names else self.evaluate(node.value)
        for target in node.targets:
            self.bind(target, value)

    def _annassign(self, node: ast.AnnAssign) -> None:
        if node.value is not None:
            self.bind(node.target, self.evaluate(node.value))

    def _augassign(self, node: ast.AugAssign) -> None:
        t, target = self.t, node.target

        def updated(old: Value) -> Value:
            return operators.operate_in_place(
                t, OPERATORS[type(node.op)], old, self.evaluate(node.value)
            )

        if isinstance(target, ast.Name):
            old, op = self.load(target.id), OPERATORS[type(node.op)]
            if target.id in self.variables and not isinstance(old, (Array, Complex, Mutable)):
                self.store(target.id, self.arithmetic(node, op, old, self.factor(node.value)))
            else:
                self.assign_name(target.id, updated(old))
            return
        owner = self.evaluate(target.value)
        if isinstance(target, ast.Attribute):
            old = t.attribute(owner, target.attr)
            if (new := updated(old)) is not old:
                objects.set_attribute(t, owner, target.attr, new)
            return
        key = self.evaluate(target.slice)
        old = operators.get_item(t, owner, key)
        new = updated(old)
        if not (isinstance(owner, Array) and isinstance(old, Array) and old.buffer is owner.buffer):
            operators.set_item(t, owner, key, new)

    def _delete(self, node: ast.Delete) -> None:
        for target in node.targets:
            if isinstance(target, ast.Subscript):
                containers.delete_item(self.t, *map(self.evaluate, (target.value, target.slice)))
            else:
                self.bind(target, UNBOUND)

    def _functiondef(self, node: ast.FunctionDef) -> None:
        function = self._lambda(node)
        for decorator in reversed([self.evaluate(d) for d in node.decorator_list]):
            function = self.t.call(decorator, function)
        self.assign_name(node.name, function)

    def _import(self, node: ast.Import) -> None:
        for alias in node.names:
            name = alias.asname or alias.name.partition(".")[0]
            with self.t.as_program():
                module = importlib.import_module(alias.name)
            self.store(name, module if alias.asname else importlib.import_module(name))

    def _importfrom(self, node: ast.ImportFrom) -> None:
        package = self.function.free_name("__package__") if node.level else None
        names = [alias.name for alias in node.names]
        with self.t.as_program():
            module = __import__(node.module or "", {"__package__": package}, {}, names, node.level)
        for alias in node.names:
            self.store(alias.asname or alias.name, self.t.attribute(module, alias.name))

    def _with(self, node: ast.With) -> None:
        for item in node.items:
            call = item.context_expr
            manager = self.evaluate(call.func) if isinstance(call, ast.Call) else None
            if manager is not np.errstate and getattr(manager, "__name__", "") != "catch_warnings":
                self.t.refuse(
                    "`with` is only supported for np.errstate and warnings.catch_warnings",
                    "Put the `with` around the call of the derivative.",
                )
            assert isinstance(call, ast.Call)
            if {"raise", "error"} & {
                t for k in call.keywords if isinstance(t := self.evaluate(k.value), str)
            }:
                self.t.refuse(
                    "compiled code cannot trap on floating point", "Test with np.isfinite."
                )
        self.execute(node.body)

    def _match(self, node: ast.Match) -> None:
        t, subject = self.t, self.evaluate(node.subject)

        def attempt(cases: list[ast.match_case]) -> None:
            if cases:
                case, site = cases[0], t.site(cases[0])
                holds = patterns.matches(self, case.pattern, subject)
                if (guard := case.guard) is not None:
                    arms = (lambda: number(self.test(guard)), lambda: False)
                    holds = truth(t, choose(t, t.site(guard), holds, *arms))
                branch(t, site, holds, lambda: self.execute(case.body), lambda: attempt(cases[1:]))

        attempt(node.cases)

    # ---- leaving

    def _leave(self, *flags: Slot) -> None:
        for flag in (self.skipping, *flags):
            self.t.memory.write(flag, True)

    def _return(self, node: ast.Return) -> None:
        self.t.memory.write(self.result, self.evaluate(node.value))
        self._leave(self.returned)

    def _break(self, node: ast.Break) -> None:
        self._leave(self.breaks[-1])

    def _continue(self, node: ast.Continue) -> None:
        self._leave()

    def _exception(self, kind: Value, arguments: Sequence[ast.expr]) -> BaseException:
        """Arguments that are only known at run time appear as their source text."""
        values = [self.evaluate(argument) for argument in arguments]
        pairs = zip(values, arguments, strict=True)
        with self.t.as_program():
            error: BaseException = kind(*(v if is_static(v) else ast.unparse(n) for v, n in pairs))
        return error

    def _raise(self, node: ast.Raise) -> None:
        if node.exc is None:
            self.t.fail(self.handling[-1])
        call = node.exc if isinstance(node.exc, ast.Call) else None
        raised = self.evaluate(call.func if call else node.exc)
        if not isinstance(raised, BaseException):
            raised = self._exception(raised, call.args if call else ())
        self.t.fail(raised)

    def _assert(self, node: ast.Assert) -> None:
        def fail() -> None:
            self.t.fail(self._exception(AssertionError, [node.msg] if node.msg else []))

        branch(self.t, self.t.site(node), self.t.b.let("not", self.test(node.test)), fail)

    def _try(self, node: ast.Try) -> None:
        try:
            self._attempt(node, node.body)
        except Raised:
            self.execute(node.finalbody)
            if self.t.memory.read(self.skipping) is not False:
                self.t.refuse("this `finally` jumps away from an error", "Use `except`.")
            raise
        if node.finalbody:
            memory, clause = self.t.memory, ast.Module(node.finalbody, [])
            skipping = memory.read(self.skipping)
            jumps = (ast.Return, ast.Break, ast.Continue, ast.For, ast.While)
            if skipping is not False and any(isinstance(n, jumps) for n in own_nodes(clause)):
                self.t.refuse("this `finally` cannot follow a jump", "Move the jump after it.")
            memory.write(self.skipping, False)
            self.execute(node.finalbody)
            if skipping is not False:
                memory.write(self.skipping, skipping)

    def _attempt(self, node: ast.Try, body: Body) -> None:
        """Each statement runs to its end; if a factorisation in it failed, it is then undone."""
        t = self.t
        if not body:
            self.execute(node.orelse)
            return
        caught = [self.evaluate(handler.type) or BaseException for handler in node.handlers]
        failed, versions = t.memory.slot(False, "failed"), dict(t.versions)
        t.handlers.append((tuple(caught), failed))
        error: BaseException | None = None
        try:
            with t.memory.trial() as trial:
                self.execute(body[:1])
        except Raised as raised:
            if not isinstance(error := raised.error, tuple(caught)):
                raise
        finally:
            t.handlers.pop()

        def commit() -> None:
            for slot, (value, since) in trial.changes.items():
                t.memory.write(slot, value, since)

        def handle(error: BaseException) -> None:
            handler = next(
                h for h, kind in zip(node.handlers, caught, strict=True) if isinstance(error, kind)
            )
            if handler.name:
                self.store(handler.name, error)
            self.handling.append(error)
            self.execute(handler.body)

        def proceed() -> None:
            commit()
            self._unless_skipping(body[0], lambda: self._attempt(node, body[1:]))

        if error is not None:
            commit()
            handle(error)
            return
        failure = truth(t, force(trial.changes.get(failed, (False, 0))[0]))
        simple = isinstance(body[0], (ast.Assign, ast.AugAssign, ast.Return, ast.Expr))
        writes = any(t.versions[buffer] != version for buffer, version in versions.items())
        if failure is not False and (writes or not simple):
            t.refuse(
                "a factorisation that may fail must be in a statement of its own inside `try`",
                "Assign its result to a variable directly under `try:`.",
            )
        problem = np.linalg.LinAlgError("the factorisation failed")
        branch(t, t.site(body[0]), failure, lambda: handle(problem), proceed)

    # ---- loops

    def _loop(self, node: ast.For | ast.While, loop: Repetition, unroll: bool = False) -> None:
        t, step, broke = self.t, loop.iteration, self.t.memory.slot(False, "stopped")

        def iteration(position: Index) -> None:
            self.breaks.append(broke)
            try:
                self.locate(node)
                step(position)
            finally:
                self.breaks.pop()
            t.memory.write(self.skipping, False)

        def is_read_later(slot: Slot) -> bool:
            if self.own.get(slot.name) is not slot:
                return slot is not broke or bool(node.orelse)
            outside = names_read(self.source.node).get(slot.name, 0) - names_read(node).get(
                slot.name, 0
            )
            return outside > 0 or bool(node.orelse)

        halts = (broke, self.returned, *loop.halts)
        repeat(
            t, replace(loop, iteration=iteration, halts=halts, is_read_later=is_read_later), unroll
        )
        self.locate(node)
        t.memory.write(self.skipping, t.memory.read(self.returned))
        if node.orelse:
            flags = (broke, self.skipping)
            unless_set(t, t.site(node), flags, lambda: self.execute(node.orelse), (self.returned,))

    def _for(self, node: ast.For) -> None:
        self.in_each_case(node.iter, lambda: self._for_items(node))

    def _for_items(self, node: ast.For) -> None:
        items = iteration.sequence(self.t, self.evaluate(node.iter))

        def step(position: Index) -> None:
            self.bind(node.target, items.item(position))
            self.execute(node.body)

        # In the library, a short loop usually runs over axes or arguments.
        unroll = items.static or (self.source.is_library and iteration.is_short(items))
        self._loop(node, Repetition(self.t.site(node), items.start, items.stop, step), unroll)
        leaves = any(isinstance(part, (ast.Break, ast.Return)) for part in own_nodes(node))
        iteration.finish(items, used_up=not leaves)

    def _while(self, node: ast.While) -> None:
        t = self.t
        finished = t.memory.slot(False, "finished")

        def step(_: Index) -> None:
            arms = (lambda: self.execute(node.body), lambda: t.memory.write(finished, True))
            site = t.site(node.test)
            self.in_each_case(node.test, lambda: branch(t, site, self.test(node.test), *arms))

        self._loop(node, Repetition(t.site(node), 0, None, step, (finished,)))
