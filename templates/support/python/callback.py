"""Calls from generated code back into Python."""

import ctypes


def call_back(handle, *arguments):
    """Calls the object whose `id` is `handle`, which the caller keeps alive."""
    ctypes.cast(int(handle), ctypes.py_object).value(*arguments)
