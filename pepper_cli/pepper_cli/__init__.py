"""The pepper-nav command."""
