"""Learning algorithms and their training loops."""
