"""One specialisation, as generated source and as a function that guards and calls it."""

from __future__ import annotations

import copy
import functools
from collections.abc import Callable
from typing import Any

from s2sad.backends import module
from s2sad.backends.schedule import schedule
from s2sad.frontend.host import Names
from s2sad.runtime import loader
from s2sad.runtime.specialise import Specialisation, deep_stack, used_parameters


class Variant:
    def __init__(
        self, specialisation: Specialisation, names: Names, name: str, summary: str, target: str
    ) -> None:
        self.specialisation, self.names, self.name, self.target = (
            specialisation,
            names,
            name,
            target,
        )
        with deep_stack():
            self.program = used_parameters(schedule(specialisation.program, target))
            self.functions = module.functions_of(self.program, name, target)
        self.source = module.render(self.functions, summary, target)
        self.has_effects = any(step.effectful for step in specialisation.steps)

    @functools.cached_property
    def kernel(self) -> Callable[..., Any]:
        with deep_stack():
            return loader.entry_point(self.source, self.name, self.program.parameters, self.target)

    def own_error(self, error: Exception) -> BaseException:
        """Compiled code raises built-in classes only. This gives back the class that was meant."""
        original = self.specialisation.errors.get(str(error))
        if original is None or type(original) is type(error):
            return error
        restored = copy.copy(original)
        restored.add_note(str(error))
        return restored

    def dispatcher(
        self, function: Any, otherwise: Callable[..., Any], last: list[Variant]
    ) -> Callable[..., Any]:
        """`accepts` and `run` as one fast function, which calls `otherwise` if a guard fails."""
        specialisation = self.specialisation
        text = module.template("dispatch.py.jinja").render(
            steps=specialisation.steps,
            arguments=[specialisation.arguments[p] for p in self.program.parameters],
            outputs=[f"out{k}" for k in range(len(self.program.results))],
            result=specialisation.result,
        )
        context = {"function": function, "otherwise": otherwise, "last": last, "variant": self}
        namespace = (
            self.names.constants | {"kernel": self.kernel, "own_error": self.own_error} | context
        )
        exec(compile(text, f"<s2sad dispatch of {self.name}>", "exec"), namespace)
        dispatch: Callable[..., Any] = namespace["dispatch"]
        return dispatch

    def accepts(self, values: dict[str, Any]) -> bool:
        """Runs the steps one by one. `values` records them, so that no effect happens twice."""
        for step in self.specialisation.steps:
            try:
                if step.name is None:
                    if not eval(_compiled(step.expression), self.names.constants, values):
                        return False
                elif step.name not in values:
                    values[step.name] = eval(
                        _compiled(step.expression), self.names.constants, values
                    )
            except Exception:
                if step.effectful:
                    raise
                return False
        return True

    def run(self, values: dict[str, Any]) -> Any:
        specialisation, constants = self.specialisation, self.names.constants
        texts = (specialisation.arguments[p] for p in self.program.parameters)
        arguments, kernel = (
            [eval(_compiled(text), constants, values) for text in texts],
            self.kernel,
        )
        try:
            outputs = kernel(*arguments)
        except Exception as error:
            raise self.own_error(error) from None
        outputs = outputs if len(self.program.results) > 1 else (outputs,)
        named = {f"out{k}": output for k, output in enumerate(outputs)}
        return eval(_compiled(specialisation.result), constants, values | named)


@functools.lru_cache(maxsize=65536)
def _compiled(expression: str) -> Any:
    return compile(expression, "<s2sad host>", "eval")
