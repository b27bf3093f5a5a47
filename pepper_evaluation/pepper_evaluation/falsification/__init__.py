"""A search for scenarios in which the robot violates a safety requirement. It needs the `dev` extra."""
