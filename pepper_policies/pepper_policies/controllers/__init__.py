"""Conventional controllers for the base, the head and the arms."""
