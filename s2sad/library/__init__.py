"""Definitions of the Python, NumPy and SciPy functions that differentiated code may call.

Most are plain Python, which the front end inlines, and so need no derivative rule.
"""

from s2sad.library import (  # noqa: F401
    creation,
    elementwise,
    products,
    python_builtins,
    python_math,
    reductions,
    shapes,
)
