"""Determining who or what blocks the path, and where the base stands meanwhile."""
