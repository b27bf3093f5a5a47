"""Episode loops and their results."""
