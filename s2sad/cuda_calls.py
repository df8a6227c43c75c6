"""Lets the user's own `@cuda.jit` kernel call the derivative of a function of numbers."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any, cast

from s2sad.backends import module
from s2sad.backends.cuda.printer import print_device_function
from s2sad.backends.cuda.schedule import schedule_for_one_thread
from s2sad.derivative import Derivative
from s2sad.numba_calls import PACKED, Translation, example_of
from s2sad.runtime import loader
from s2sad.runtime.compiling import compiling
from s2sad.runtime.specialise import used_parameters


class DeviceFunction:
    """A derivative as numba-cuda sees it, for as long as the captured values stay as they are."""

    def __init__(self, derivative: Derivative) -> None:
        from numba.cuda.descriptor import cuda_target
        from numba.cuda.extending import overload

        self.translations: list[Translation] = []
        on_cpu = Derivative(derivative.function, derivative.transformation, "cpu")

        def stub(*args: Any) -> None:
            """Names the overload."""

        def implement(*args):  # type: ignore[no-untyped-def]  # Numba compares the annotations
            kinds = args[0] if len(args) == 1 and isinstance(args[0], PACKED) else args
            self.translations.append(Translation(on_cpu, tuple(map(example_of, kinds))))
            return _caller(self.translations[-1])

        overload(stub)(implement)
        cuda_target.typing_context.refresh()
        self.stub, self.type = stub, cuda_target.typing_context.resolve_value_type(stub)

    def is_current(self) -> bool:
        return all(translation.is_current() for translation in self.translations)


def _caller(translation: Translation) -> Callable[..., Any]:
    """The host's steps, as they were translated for `@njit` code, around the device function."""
    variant, specialisation = translation.variant, translation.variant.specialisation
    with compiling():
        program = used_parameters(schedule_for_one_thread(specialisation.program))
        source = module.render([print_device_function(program, variant.name)], "", "cuda")
    held = {text: f"frozen{k}" for k, text in enumerate(translation.frozen)}
    texts = (specialisation.arguments[parameter] for parameter in program.parameters)
    lines = [
        *translation.lines,
        f"{', '.join(variant.outputs)} = compiled({', '.join(held.get(x, x) for x in texts)})",
        f"return {specialisation.result}",
    ]
    namespace = {
        **translation.host.names.constants,
        **translation.host.values,
        **{held[text]: value for text, value in translation.frozen.items()},
        "compiled": getattr(loader.import_text(source), variant.name),
        "defaults": translation.defaults,
    }
    exec("\n    ".join(["def call(*args):", *lines]), namespace)
    return cast("Callable[..., Any]", namespace["call"])
