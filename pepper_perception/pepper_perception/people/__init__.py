"""Estimation of persons and their limbs from point clouds."""
