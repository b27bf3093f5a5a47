"""Costmaps, grid search, replanning, and progress along a path."""
