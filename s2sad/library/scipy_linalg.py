"""Functions of `scipy.linalg`."""
