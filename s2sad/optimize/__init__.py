"""Passes from IR to IR. None is needed for a right result."""
