"""World geometry, robot dynamics and ground-truth contact checks."""
