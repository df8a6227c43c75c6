"""Functions of `scipy.fft`. Its shifts are NumPy's own functions."""

from __future__ import annotations

from typing import Any

import scipy.fft

from s2sad.frontend.registry import implements, implements_complex
from s2sad.library.fft import TRANSFORMS, fftfreq, rfftfreq


def _without_hints(transform: Any) -> Any:
    def definition(
        x: Any, *args: Any, overwrite_x: Any = False, workers: Any = None, **options: Any
    ) -> Any:
        return transform(x, *args, **options)

    return definition


for _name, _transform in TRANSFORMS.items():
    _function = getattr(scipy.fft, _name)
    implements(_function)(implements_complex(_function)(_without_hints(_transform)))
implements(scipy.fft.fftfreq)(fftfreq)
implements(scipy.fft.rfftfreq)(rfftfreq)
