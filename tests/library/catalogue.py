"""The supported functions by their public names, read from the registry.

`python -m tests.library.catalogue` rewrites their list in docs/functions.md.
"""

import importlib
import re
import textwrap
from pathlib import Path

import numpy as np

from s2sad.frontend import registry, ufuncs

PAGE = Path(__file__).parents[2] / "docs" / "functions.md"
GENERATED = re.compile(r"(?<=<!-- generated -->\n).*(?=<!-- end of generated -->)", re.DOTALL)

SERIES = "polynomial chebyshev legendre hermite hermite_e laguerre".split()
MODULES = (
    *("numpy", "numpy.linalg", "numpy.fft", "numpy.polynomial", "numpy.lib.stride_tricks"),
    *(f"numpy.polynomial.{name}" for name in SERIES),
    *("scipy.special", "scipy.stats", "scipy.linalg", "scipy.fft", "scipy.signal"),
    *(
        "scipy.ndimage",
        "scipy.integrate",
        "scipy.interpolate",
        "scipy.spatial",
        "scipy.spatial.distance",
    ),
)


def load():
    modules = [importlib.import_module(name) for name in MODULES]
    registry.load_library()
    return modules


def is_supported(thing):
    subscripted = id(thing) in registry.CONSTANTS
    return registry.lookup(thing) is not None or ufuncs.is_supported(thing) or subscripted


def functions():
    """For each module's name, its supported objects by name."""
    return {
        module.__name__: {
            name: vars(module)[name]
            for name in sorted(
                getattr(module, "__all__", vars(module)), key=lambda name: (name.lower(), name)
            )
            if name in vars(module)
            and not name.startswith("_")
            and is_supported(vars(module)[name])
        }
        for module in load()
    }


def array_members():
    load()
    keys = (*registry.METHODS, *registry.PROPERTIES)
    return sorted((name for kind, name in keys if kind is np.ndarray), key=str.lower)


def listing():
    sections = {f"`{module}`": names for module, names in functions().items()}
    sections["Methods and attributes of arrays"] = array_members()
    paragraphs = (
        f"### {title}\n\n" + textwrap.fill(", ".join(f"`{name}`" for name in names), 100)
        for title, names in sections.items()
    )
    return "\n" + "\n\n".join(paragraphs) + "\n\n"


def current_page():
    return GENERATED.sub(lambda _: listing(), PAGE.read_text(encoding="utf-8"))


if __name__ == "__main__":
    PAGE.write_text(current_page(), encoding="utf-8")
