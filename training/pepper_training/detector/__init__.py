"""Training of the hand detector."""
