"""Freeze detection, recovery behaviors and the behavior trees that combine them."""
