"""Compiles kernels written by hand with the support code that generated modules carry."""

import re
import textwrap

from s2sad.backends import support
from s2sad.runtime import loader


def module_text(kernels):
    kernels = textwrap.dedent(kernels)
    needed = support.required("cpu", set(re.findall(r"\w+", kernels)))
    return "\n\n".join([*(definition.text for definition in needed), kernels])


def compiled(kernels):
    return loader.import_text(module_text(kernels))
