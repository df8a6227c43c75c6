"""One specialisation, as generated source and as a function that guards and calls it."""

from __future__ import annotations

import copy
import functools
from collections.abc import Callable, Iterable
from types import CodeType
from typing import Any

from s2sad.backends import module
from s2sad.backends.schedule import schedule
from s2sad.frontend.host import Names, Step
from s2sad.runtime import loader
from s2sad.runtime.compiling import compiling
from s2sad.runtime.specialise import Specialisation, used_parameters


class Variant:
    example: tuple[tuple[Any, ...], dict[str, Any]]  # like the arguments that it was made for

    def __init__(
        self, specialisation: Specialisation, names: Names, name: str, summary: str, target: str
    ) -> None:
        self.specialisation, self.names = specialisation, names
        self.name, self.target = name, target
        with compiling():
            self.program = used_parameters(schedule(specialisation.program, target))
            self.functions = module.functions_of(self.program, name, target)
        self.source = module.render(self.functions, summary, target)
        self.arguments = [specialisation.arguments[p] for p in self.program.parameters]
        self.outputs = [f"out{k}" for k in range(len(self.program.results))]

    @functools.cached_property
    def kernel(self) -> Callable[..., Any]:
        with compiling():
            return loader.entry_point(self.source, self.name, self.program.parameters, self.target)

    def own_error(self, error: Exception) -> BaseException:
        """Compiled code raises built-in classes only. This gives back the class that was meant."""
        original = self.specialisation.errors.get(str(error))
        if original is None or type(original) is type(error):
            return error
        restored = copy.copy(original)
        restored.__notes__ = [*getattr(original, "__notes__", ()), str(error)]
        return restored.with_traceback(error.__traceback__)

    def dispatcher(self, owner: object, otherwise: Callable[..., Any]) -> Callable[..., Any]:
        """`accepts` and `run` as one fast function, which calls `otherwise` if a guard fails.

        If a step has had an effect by then, it hands what it has computed to `owner.resume`.
        """
        steps = self.specialisation.steps
        text = module.template("dispatch.py.jinja").render(
            steps=steps,
            has_effects=any(step.effectful for step in steps),
            arguments=self.arguments,
            outputs=self.outputs,
            result=self.specialisation.result,
        )
        context: dict[str, Any] = {
            "kernel": self.kernel,
            "otherwise": otherwise,
            "owner": owner,
            "variant": self,
        }
        namespace = self.names.constants | context
        exec(compile(text, f"<s2sad dispatch of {self.name}>", "exec"), namespace)
        dispatch: Callable[..., Any] = namespace["dispatch"]
        return dispatch

    def accepts(self, values: dict[str, Any]) -> bool:
        return run_steps(self.specialisation.steps, self.names.constants, values)

    def run(self, values: dict[str, Any]) -> Any:
        constants, kernel = self.names.constants, self.kernel
        arguments = [eval(_compiled(text), constants, values) for text in self.arguments]
        try:
            outputs = kernel(*arguments)
        except Exception as error:
            raise self.own_error(error) from None
        named = zip(self.outputs, outputs if len(self.outputs) > 1 else [outputs], strict=False)
        return eval(_compiled(self.specialisation.result), constants, values | dict(named))


def run_steps(steps: Iterable[Step], constants: dict[str, Any], values: dict[str, Any]) -> bool:
    """Whether all guards hold. `values` records the steps, so that no effect happens twice."""
    for step in steps:
        try:
            if step.name is None:
                if not eval(_compiled(step.expression), constants, values):
                    return False
            elif step.name not in values:
                values[step.name] = eval(_compiled(step.expression), constants, values)
        except Exception:
            if step.effectful:
                raise
            return False
    return True


@functools.lru_cache(maxsize=65536)
def _compiled(expression: str) -> CodeType:
    return compile(expression, "<s2sad host>", "eval")
