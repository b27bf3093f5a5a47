"""Numba kernels, their cache, and the fixed-size records that hold their state."""
