"""Controllers and monitors that action leaves are composed of."""
