"""Online estimation of the systematic errors of the depth camera."""
