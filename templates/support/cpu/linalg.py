"""Matrix routines. Each writes its results into its last arguments."""

import numpy as np

from .kernel import task


@task
def matrix_product(a, flip_a, b, flip_b, out):
    if flip_a and flip_b:
        np.dot(a.T, b.T, out)
    elif flip_a:
        np.dot(a.T, b, out)
    elif flip_b:
        np.dot(a, b.T, out)
    else:
        np.dot(a, b, out)
