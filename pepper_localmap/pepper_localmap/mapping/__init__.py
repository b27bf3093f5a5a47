"""The local map, its sensor layers, and its egocentric view."""
