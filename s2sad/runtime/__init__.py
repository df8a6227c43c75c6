"""Specialises a derivative on its arguments, loads the generated module, and calls it."""
