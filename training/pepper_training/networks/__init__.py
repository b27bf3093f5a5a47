"""The neural networks of the wander policy."""
