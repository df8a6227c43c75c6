"""The CUDA target: the same IR, scheduled as kernels and printed for Numba's CUDA compiler."""
