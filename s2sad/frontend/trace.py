"""The state of one specialisation, and the choice between static and dynamic.

Everything starts as dynamic as it can be. Where the program needs more (a dictionary key, the
depth of a recursion), the value is computed on the host and guarded. Where a loop or a branch
hides the value from the host, that loop is unrolled or that branch decided, and it is
interpreted again.
"""

from __future__ import annotations

import ast
from collections.abc import Callable, Hashable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from typing import Any, NoReturn

from s2sad.errors import Location, UnsupportedError
from s2sad.frontend.host import Blocked, Host, Outside, Recipe
from s2sad.frontend.memory import Memory, Slot
from s2sad.frontend.recipes import Recipes
from s2sad.frontend.values import UNBOUND, Array, Mutable, Perhaps, Site, Value, is_static, number
from s2sad.ir.builder import Builder, Scope
from s2sad.ir.nodes import Buffer
from s2sad.ir.operands import Index, Operand, Var, is_constant


class Raised(Exception):  # noqa: N818
    """The interpreted program raises `error` on the path being followed."""

    def __init__(self, error: BaseException, location: Location | None) -> None:
        self.error, self.location = error, location


class Retry(Exception):  # noqa: N818
    """`site` is to be interpreted again, now that the hints say more about it."""

    def __init__(self, site: Site) -> None:
        self.site = site


@dataclass
class Hints:
    """What earlier attempts at the same specialisation learnt."""

    static_sites: dict[Site, UnsupportedError] = field(default_factory=dict)  # with the reason
    integer_inputs: set[Hashable] = field(default_factory=set)
    exact_integers: set[Hashable] = field(default_factory=set)  # products not to be made floats
    in_heaps: dict[Site, Any] = field(default_factory=dict)  # lists, with their items' layout
    assigned_outside: set[str] = field(default_factory=set)  # attributes and globals with slots
    whole_lists: set[str] = field(default_factory=set)  # inputs not to be read from columns


@dataclass
class Region:
    """Code that becomes a program of its own, such as a function that is being differentiated."""

    entry: Scope  # for what must live as long as the region
    heaps: dict[Hashable, Any] = field(default_factory=dict)
    epilogue: dict[Hashable, Callable[[], None]] = field(default_factory=dict)
    afterwards: dict[Slot, Value] = field(default_factory=dict)  # assignments that outlast it
    unfinished: dict[Site, Slot] = field(default_factory=dict)  # counts generators with effects


class Trace:
    def __init__(self, host: Host, hints: Hints) -> None:
        self.host, self.hints = host, hints
        self.b = Builder()
        self.entry = self.b.scope.gap()  # for code that must come before everything else
        self.memory = Memory()
        self.recipes = Recipes(self)
        self.open_sites: list[tuple[Site, bool]] = []  # dynamic constructs; True for loops
        self.lifted: dict[str, Value] = {}
        self.containers: dict[str, Value] = {}  # the caller's lists and dicts, by host name
        self.captured: dict[int, str] = {}  # host names of captured arrays and containers, by id
        self.record_lists: set[str] = set()  # those that are read from columns
        self.changed_containers: set[Value] = set()
        self.versions: dict[Buffer, int] = {}  # how often the program has written to each
        self.uncertain_views: set[Buffer] = set()  # NumPy may have copied where we made a view
        self.magnitudes: dict[Var, int] = {}  # bits that an integer is known to fit in
        self.promoted: dict[Recipe, Hashable] = {}  # differentiated integers, which became floats
        self.stand_ins: dict[Buffer, Buffer] = {}  # the array that a differentiated copy is of
        self.errors: dict[str, BaseException] = {}  # by the message that the compiled code raises
        self.extents: set[Var] = set()  # of the arrays that the host passes in
        self.handlers: list[tuple[tuple[type, ...], Slot]] = []  # of enclosing `try` statements
        self.named: set[Var | Buffer] = set()  # after a variable of the user
        self.draws = 0  # calls that advance a random generator
        self.lasting_effects = 0  # of callbacks, and on the lists inside a list
        self.widenings = 0  # places where an integer on one path met a float on another
        self.fractional_powers: set[Site] = set()  # of integers, as the exponent may be negative
        self.unrolled = 0
        self.peeling = 0  # loops whose first iterations are being written out
        self.compiled_effects: set[Hashable] = set()  # kinds of effect that callbacks have had
        self.unreadable: dict[Value, UnsupportedError] = {}  # functions, and why
        self.outside: dict[Outside, Slot] = {}
        self.innermost = Region(self.entry)

    def call(self, function: Value, /, *args: Value, **keywords: Value) -> Value:
        raise NotImplementedError

    def attribute(self, owner: Value, name: str) -> Value:
        raise NotImplementedError

    @contextmanager
    def region(self) -> Iterator[Scope]:
        """Emits into a scope of its own, and afterwards undoes all assignments."""
        outer = self.innermost
        with self.memory.trial(), self.b.within() as scope:
            self.innermost = region = Region(scope.gap())
            try:
                yield scope
                for action in region.epilogue.values():
                    action()
            finally:
                self.innermost = outer
        for slot, value in region.afterwards.items():
            self.memory.write(slot, value)

    def observe(self, node: ast.AST, value: Value) -> None:
        """Told the value of each expression. The computational graph is drawn from these."""

    def is_open(self, recipe: Recipe, axis: int | None = None) -> bool:
        """Whether the code must serve any length of this axis, or any sign of this integer."""
        return False

    def site(self, node: ast.AST | str) -> Site:
        return node, self.b.location

    def is_input(self, item: Var | Buffer) -> bool:
        return item in self.host.parameters or item in self.extents

    # ---- errors

    def refusal(self, reason: str, way_out: str) -> UnsupportedError:
        return UnsupportedError(reason, way_out, self.b.location)

    def refuse(self, reason: str, way_out: str) -> NoReturn:
        raise self.refusal(reason, way_out)

    def fail(self, error: BaseException) -> NoReturn:
        raise Raised(error, self.b.location)

    @contextmanager
    def as_program(self) -> Iterator[None]:
        """What is raised inside is the interpreted program's own error."""
        try:
            yield
        except UnsupportedError as error:
            error.location = error.location or self.b.location
            raise
        except Exception as error:
            self.fail(error)

    def require(self, condition: Operand, error: BaseException) -> None:
        """Raises `error` unless the condition holds, now if that is known, else at run time."""
        if condition is False:
            if isinstance(error, UnsupportedError):
                raise error
            self.fail(error)
        self.emit_check(condition, error)

    def catches(self, error: type) -> bool:
        return any(issubclass(error, caught) for caught, _ in self.handlers)

    def emit_check(self, condition: Operand, error: BaseException) -> None:
        if condition is not True:
            if self.catches(type(error)):
                error = self.refusal(
                    f"compiled code cannot catch {type(error).__name__} ({error})",
                    "Test for the condition with `if` instead of `try`.",
                )
            text = error.reason if isinstance(error, UnsupportedError) else str(error)
            message = ": ".join(filter(None, (str(self.b.location or ""), text)))
            self.errors[message] = error
            self.b.check(condition, type(error), message)

    def assigned(self, slot: Slot, problem: BaseException) -> Value:
        """The value of a variable. Where it may be unassigned, that raises `problem`."""
        value = self.memory.read(slot)
        if value is UNBOUND:
            self.fail(problem)
        if not isinstance(value, Perhaps):
            return value
        if value.otherwise is not UNBOUND:
            refusal = self.refusal(
                f"the type of `{slot.name}` depends on the path taken",
                "Give it the same type and shape on every path and in every iteration.",
            )
            blocked = self.recipes.of(number(value.assigned))
            self.make_static(getattr(blocked, "site", None), refusal)
        self.require(value.assigned, problem)
        return value.value

    # ---- from dynamic to static

    def make_static(self, site: Site | None, refusal: UnsupportedError) -> NoReturn:
        if site is None or site in self.hints.static_sites:
            raise refusal
        self.hints.static_sites[site] = refusal
        raise Retry(site)

    def keep_exact(self, sites: frozenset[Site]) -> NoReturn:
        """Starts again, with the products at these sites as 64-bit integers."""
        self.hints.exact_integers |= sites
        raise Retry(None)

    def use_whole_lists(self, names: set[str] | None = None) -> NoReturn:
        """Starts again, with the real items of these lists, or of all, instead of columns."""
        self.hints.whole_lists |= names or self.record_lists
        self.hints.static_sites.clear()
        raise Retry(None)

    def can_retry(self, site: Site, retry: Retry) -> bool:
        """Under recursion a site is open several times, and the outermost has to start again."""
        return retry.site == site and all(outer != site for outer, _ in self.open_sites)

    def run(self, recipe: Recipe, effectful: bool = False) -> str:
        """Runs a recipe on the host, ahead of any loop or branch that encloses it."""
        try:
            with self.as_program():
                return self.host.run(recipe, effectful)
        except Raised as raised:
            if not self.open_sites:
                raise
            reason = f"this raises {raised.error!r} when it is computed ahead of the compiled code"
            refusal = self.refusal(reason, "Compute it before the loop or the branch.")
            self.make_static(self.open_sites[-1][0], refusal)

    def static(self, value: Value, what: str, refusal: UnsupportedError | None = None) -> Any:
        """The value itself, for which the code is then specialised."""
        if is_static(value) and not isinstance(value, (Recipe, Blocked)):
            return value
        if type(value) is tuple:
            return tuple(self.static(item, what, refusal) for item in value)
        refusal = refusal or self.refusal(
            f"{what} must be known before the compiled code runs",
            "Make it a constant, an argument, or something computed from arguments alone.",
        )
        recipe = self.recipes.of(value)
        if isinstance(recipe, Blocked):
            self.make_static(recipe.site, refusal)
        if recipe.active or isinstance(value, Array):
            raise refusal
        return self.host.guard_equal(self.run(recipe))

    def guess(self, condition: Operand) -> bool | None:
        """Specialises on a condition if the host can test it."""
        if is_constant(condition):
            return bool(condition)
        if isinstance(self.recipes.of(number(condition)), Blocked):
            return None
        outcome = bool(self.static(number(condition), "the condition"))
        self.b.assume(condition, outcome)
        return outcome

    def guess_stretch(self, extent: Index, other: Index) -> bool | None:
        """Specialises on whether `extent`, which is broadcast against `other`, is 1."""
        return self.guess(self.b.let("eq", extent, 1))

    # ---- writes

    def has_changed(self, value: Value) -> bool:
        if isinstance(value, Array):
            return value.buffer in self.versions
        return isinstance(value, Mutable) and value in self.changed_containers

    def is_ahead_of_host(self) -> bool:
        """Whether the program has changed something of which the host has the old state."""
        assigned = any(slot.since for slot in self.outside.values())
        return assigned or any(self.has_changed(self.lifted[n]) for n in self.captured.values())

    def will_write(self, array: Array) -> None:
        if not array.writable:
            self.fail(ValueError("assignment destination is read-only"))
        if array.buffer in self.uncertain_views:
            self.refuse(
                "this array was reshaped in a way that may or may not have copied it",
                "Call .copy() on the array before reshaping it.",
            )
        self.versions[array.buffer] = self.versions.get(array.buffer, 0) + 1
