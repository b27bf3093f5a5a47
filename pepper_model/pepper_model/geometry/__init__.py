"""Planar and spatial geometry: poses, twists, vectors and frames."""
