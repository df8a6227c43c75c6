"""Sparse Jacobians and Hessians: finds the pattern, colours it, and fills it in."""
