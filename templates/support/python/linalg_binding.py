"""Calls SciPy's BLAS and LAPACK from plain Python, as compiled code does."""

import ctypes

import numba.extending
import numpy as np


def fortran(library, name):
    """The routine, in the precision of its first array. One from LAPACK returns `info`.

    Numbers are passed by reference, and a matrix as its address and leading dimension.
    A tuple `(matrix, i, j)` stands for `matrix[i:, j:]`.
    """

    def call(*values):
        values = [v[0][v[1] :, v[2] :] if isinstance(v, tuple) else v for v in values]
        real = next(value.dtype for value in values if isinstance(value, np.ndarray))
        info = np.zeros(1, np.int32)
        arrays = [array for value in values for array in fortran_argument(value, real)]
        arrays += [info] if library == "lapack" else []
        module, letter = f"scipy.linalg.cython_{library}", "s" if real == np.float32 else "d"
        address = numba.extending.get_cython_function_address(module, letter + name)
        prototype = ctypes.CFUNCTYPE(None, *[ctypes.c_void_p] * len(arrays))
        prototype(address)(*(array.ctypes.data for array in arrays))
        return info[0]

    return call


def fortran_argument(value, real):
    if isinstance(value, (float, np.floating)):
        return [np.array(value, real)]
    if not isinstance(value, np.ndarray):
        if value >= 2**31:
            raise ValueError("this matrix is too large for the 32-bit sizes of BLAS and LAPACK")
        return [np.array(value, np.int32)]
    if value.ndim == 1:
        return [value]
    leading = max(value.strides[0] // value.itemsize, value.shape[1], 1)
    return [value, *fortran_argument(leading, real)]
