"""Checks whether a generated scene can be solved."""

from collections.abc import Sequence

import numpy as np
from pepper_model.jit.record import Array
from scipy.ndimage import label

from pepper_sim.physics.clearance import compute_clearance_grid
from pepper_sim.scenarios.scene import Scene

PASSABLE_RADIUS_M = 0.33  # A scene counts as solvable if a disk of this radius can reach the goal.
REACHABILITY_RESOLUTION_M = 0.025


def is_goal_reachable(
    scene: Scene, radius_m: float, ignored_people: Sequence[int] = (), extent: tuple[Array, Array] | None = None
) -> bool:
    """Return whether a disk can move from the robot's start to its goal.

    Args:
        scene: The scene, with people at their initial positions.
        radius_m: The radius of the disk.
        ignored_people: The indices of people who are not obstacles.
        extent: The lower and upper corners of the area to search, or None for the whole map.
    """
    solids = scene.solids[~np.isin(scene.solids["owner_index"], ignored_people)]
    lower_corner, upper_corner = extent or scene.map.bounds
    clearance_grid = compute_clearance_grid(solids, lower_corner, upper_corner, REACHABILITY_RESOLUTION_M, radius_m)
    label_grid = clearance_grid.with_cells(compute_component_labels(clearance_grid.cells >= radius_m))
    start_label, goal_label = label_grid.get_values(np.array([scene.scenario.robot.start[:2], scene.goal]))
    return bool(start_label != 0 and start_label == goal_label)


def compute_component_labels(is_free: Array) -> Array:
    """Return the label of each cell's 8-connected component. Labels start at 1; a cell that is not free gets 0."""
    labels, _ = label(is_free, np.ones((3, 3)))
    return labels
