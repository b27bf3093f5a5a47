"""Target selection, base placement, limb tracking and contact estimation for a touch."""
