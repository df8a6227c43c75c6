"""Definitions of the Python, NumPy and SciPy functions that differentiated code may call.

Most are plain Python, which the front end inlines, and so need no derivative rule.
"""
