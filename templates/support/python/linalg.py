"""Matrix routines. Each writes its results into its last arguments."""

import numpy as np
import scipy.linalg


def matrix_product(a, flip_a, b, flip_b, out):
    np.matmul(a.T if flip_a else a, b.T if flip_b else b, out=out)
