"""The arguments that code is generated for: given ones, or ones made up from types."""

from __future__ import annotations

import ast
import copy
import inspect
from collections.abc import Iterable
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np

from s2sad.errors import S2sadError

_MADE_UP_EXTENT = 10
_PYTHON_TYPES = {"float": float, "int": int, "bool": bool}
_ARRAY_TYPES = ("ndarray", "NDArray", "ArrayLike")
_SYNTAX = 'Write types as in "float64[:], float32[:, 3], float, int".'

Axis = tuple[int, int]  # the identity of an array, and one of its axes


@dataclass(frozen=True)
class Example:
    args: tuple[Any, ...]
    keywords: dict[str, Any] = field(default_factory=dict)
    fixed: dict[Axis, int] = field(default_factory=dict)  # every other axis can have any length
    made_up: bool = False

    def with_extents(self, extents: dict[Axis, int]) -> Example:
        """With more axes fixed. Made-up arrays take these lengths; given ones keep their own."""
        wanted, fixed = extents | self.fixed, {}

        def resized(value: Any) -> Any:
            if type(value) in (tuple, list):
                return type(value)(map(resized, value))
            if type(value) is dict:
                return {key: resized(item) for key, item in value.items()}
            if not isinstance(value, np.ndarray):
                return value
            shape = tuple(wanted.get((id(value), k), n) for k, n in enumerate(value.shape))
            array = np.resize(value, shape)
            fixed.update(
                {(id(array), k): n for k, n in enumerate(shape) if (id(value), k) in wanted}
            )
            return array

        if not self.made_up:
            return replace(self, fixed=wanted)
        return Example(resized(self.args), resized(self.keywords), fixed, made_up=True)


def from_arguments(args: Iterable[Any]) -> Example:
    """Each argument is copied on its own, since an array that is passed twice is two inputs."""
    return Example(tuple(map(copy.deepcopy, args)))


def from_signature(text: str) -> Example:
    maker = _Maker()
    try:
        listed = ast.parse(f"[{text}]", mode="eval").body
    except SyntaxError as error:
        raise S2sadError(f"cannot read the signature {text!r}: {error.msg}\n{_SYNTAX}") from None
    if not isinstance(listed, ast.List):
        raise S2sadError(f"cannot read the signature {text!r}\n{_SYNTAX}")
    return Example(tuple(map(maker.value, listed.elts)), {}, maker.fixed, made_up=True)


def from_annotations(signature: inspect.Signature) -> Example:
    """For the parameters without a default. One without an annotation is a float."""
    maker, args, keywords = _Maker(), [], {}
    for name, parameter in signature.parameters.items():
        is_variadic = parameter.kind in (parameter.VAR_POSITIONAL, parameter.VAR_KEYWORD)
        if is_variadic or parameter.default is not parameter.empty:
            continue
        annotation = float if parameter.annotation is parameter.empty else parameter.annotation
        text = annotation if isinstance(annotation, str) else inspect.formatannotation(annotation)
        try:
            value = maker.annotated(ast.parse(text, mode="eval").body)
        except (S2sadError, SyntaxError):
            raise S2sadError(
                f"the annotation `{name}: {text}` does not say what to compile for\n"
                "Give example arguments; on the command line, use --example or --signature."
            ) from None
        if parameter.kind is parameter.KEYWORD_ONLY:
            keywords[name] = value
        else:
            args.append(value)
    return Example(tuple(args), keywords, maker.fixed, made_up=True)


def _last_name(node: ast.expr) -> str:
    """`float64` for `np.float64`, and for `np.float64[:]`."""
    if isinstance(node, ast.Subscript):
        return _last_name(node.value)
    return str(getattr(node, "attr", getattr(node, "id", "")))


def _subscripts(node: ast.expr) -> list[ast.expr]:
    if not isinstance(node, ast.Subscript):
        return []
    return node.slice.elts if isinstance(node.slice, ast.Tuple) else [node.slice]


class _Maker:
    """Makes up values. Floats are near 1 and all different, which suits most formulas."""

    def __init__(self) -> None:
        self.fixed: dict[Axis, int] = {}
        self._random = np.random.RandomState(0)

    def annotated(self, node: ast.expr) -> Any:
        if isinstance(node, ast.Constant) and isinstance(node.value, str):
            return self.annotated(ast.parse(node.value, mode="eval").body)
        if _last_name(node) == "Annotated":
            base, *notes = _subscripts(node)
            described = [n for n in notes if isinstance(n, ast.Constant) and "[" in str(n.value)]
            return self.annotated([*described, base][0])
        if isinstance(node, ast.BinOp):  # of a union, the first member
            return self.annotated(node.left)
        if _last_name(node) in ("Optional", "Union"):
            return self.annotated(_subscripts(node)[0])
        return self.value(node)

    def value(self, node: ast.expr) -> Any:
        name, subscripts = _last_name(node), _subscripts(node)
        if isinstance(node, (ast.Tuple, ast.List)):
            return (tuple if isinstance(node, ast.Tuple) else list)(map(self.value, node.elts))
        if isinstance(node, ast.Dict):
            pairs = zip(node.keys, node.values, strict=True)
            return {self._literal(key or node): self.value(item) for key, item in pairs}
        if name.lower() == "tuple" and subscripts:
            return tuple(map(self.value, subscripts))
        if name in ("list", "List", "Sequence") and subscripts:
            return [self.value(subscripts[0]) for _ in range(_MADE_UP_EXTENT)]
        if name in _ARRAY_TYPES:
            return self._numpy_array(subscripts)
        if not name:
            return self._literal(node)
        if subscripts:
            return self._array(self._dtype(node), [self._extent(part) for part in subscripts])
        kind = _PYTHON_TYPES.get(name) or self._dtype(node).type
        is_float = np.dtype(kind).kind == "f"
        return kind(self._random.uniform(0.5, 1.5) if is_float else _MADE_UP_EXTENT)

    def _numpy_array(self, subscripts: list[ast.expr]) -> Any:
        """`NDArray[dtype]` or `ndarray[shape, dtype]`. A vector, unless the shape says more."""
        inner = subscripts[-1] if subscripts else ast.Name("float64")
        inner = _subscripts(inner)[0] if _last_name(inner) == "dtype" else inner
        is_generic = _last_name(inner) in ("", "Any", "floating")
        axes = [_last_name(part) for part in _subscripts(subscripts[0])] if subscripts[1:] else []
        rank = len(axes) if set(axes) == {"int"} else 1
        return self._array(np.dtype(float) if is_generic else self._dtype(inner), [None] * rank)

    def _array(self, dtype: np.dtype[Any], extents: list[int | None]) -> Any:
        shape = [_MADE_UP_EXTENT if extent is None else extent for extent in extents]
        array = self._random.uniform(0.5, 1.5, shape).astype(dtype)
        self.fixed |= {(id(array), k): n for k, n in enumerate(extents) if n is not None}
        return array

    def _dtype(self, node: ast.expr) -> np.dtype[Any]:
        name = _last_name(node)
        dtype = np.dtype(name) if name in np.sctypeDict else None
        if dtype is None or dtype.kind not in "biufc":
            raise S2sadError(f"`{name}` is not a type of number\n{_SYNTAX}")
        return dtype

    def _extent(self, node: ast.expr) -> int | None:
        if isinstance(node, ast.Slice) and node.lower is node.upper is None:
            return None
        if isinstance(node, ast.Constant) and type(node.value) is int:
            return node.value
        raise S2sadError(f"an axis is `:` or a length, not `{ast.unparse(node)}`\n{_SYNTAX}")

    def _literal(self, node: ast.expr) -> Any:
        try:
            value = ast.literal_eval(node)
        except ValueError:
            value = ...
        if value is ...:
            raise S2sadError(f"`{ast.unparse(node)}` is not a type or a constant\n{_SYNTAX}")
        return value
