"""The local map: obstacle points integrated in the odometry frame (section 4.2 of the wander paper).

A point is removed when a sensor should detect it and does not. Each sensor clears only its own points, so a laser
that passes under a table cannot remove the top, and a camera that cannot tell a shoe from the floor cannot remove
the shoe. A cliff, glass or a dark surface is removed by nothing but its sensor.

A person who walks out of the narrow field of view would leave a trail that nothing clears. A point that appears in
free space therefore expires within half a second, unless it is hit repeatedly.
"""

import math
from collections.abc import Callable

import numpy as np
from pepper_model.jit.kernel import kernel
from pepper_model.jit.record import Array, Record, RecordArray, array_field
from pepper_model.robot.sensors import SONAR_X_M

from pepper_localmap.mapping.echo_history import EchoHistory
from pepper_localmap.mapping.free_space_grid import FreeSpaceGrid
from pepper_localmap.mapping.inferred_points import InferredPoints
from pepper_localmap.mapping.observed_grid import ObservedGrid, has_observed_neighbor
from pepper_localmap.mapping.point_buffer import (
    CLIFF_MARGIN_M,
    CONFIRMED_HIT_COUNT,
    PointBuffer,
    PointType,
    add_point,
    remove_point,
)
from pepper_localmap.tracking.pedestrian_tracker import PedestrianTracker

CLIFF_RING_POINT_COUNT = 8

_RING_ANGLES_RAD = np.arange(CLIFF_RING_POINT_COUNT) * math.tau / CLIFF_RING_POINT_COUNT
_RING_OFFSETS_M = CLIFF_MARGIN_M * np.array([(math.cos(angle), math.sin(angle), 0.0) for angle in _RING_ANGLES_RAD])


class LocalMap(Record):
    """The persistent state that the sensor layers update. A zeroed record is an empty map."""

    laser_points: PointBuffer
    depth_points: PointBuffer
    virtual_obstacles: PointBuffer  # Keep-out boundaries and lidar hits, which are replaced at every step.
    inferred_points: InferredPoints
    echo_histories: RecordArray[EchoHistory] = array_field(EchoHistory, len(SONAR_X_M))
    observed_grid: ObservedGrid
    free_space_grid: FreeSpaceGrid
    tracker: PedestrianTracker

    def get_obstacle_points(self) -> Array:
        """Return the measured and inferred points (n, 3), with a ring of `CLIFF_MARGIN_M` around each cliff point."""
        depth_points = self.depth_points
        rings = _create_cliff_rings(depth_points.get_cliff_points())
        measured = [self.laser_points.get_points(), depth_points.get_points()]
        return np.concatenate([*measured, rings, self.inferred_points.get_points()])

    def get_confirmed_points(self) -> Array:
        """Return the confirmed subset of `get_obstacle_points`, which excludes pedestrians, for planning."""
        depth_points = self.depth_points
        rings = _create_cliff_rings(depth_points.get_cliff_points(CONFIRMED_HIT_COUNT))
        measured = [self.laser_points.get_confirmed_points(), depth_points.get_confirmed_points()]
        return np.concatenate([*measured, rings, self.inferred_points.get_points(CONFIRMED_HIT_COUNT)])

    def clear_camera_evidence(self) -> None:
        """Reset the map after a change of the camera's calibration, but keep inferred points and confirmed cliffs.

        They may be too near to be observed again, and their sensors remove those that are wrong.
        """
        inferred_points = self.inferred_points.points[: self.inferred_points.count].copy()
        cliff_points = self.depth_points.get_cliff_points(CONFIRMED_HIT_COUNT)
        self.reset()
        self.inferred_points.count = len(inferred_points)
        self.inferred_points.points[: len(inferred_points)] = inferred_points
        for x, y, z in cliff_points:
            add_point(self.depth_points, x, y, z, PointType.CLIFF, False)
        self.depth_points.hit_count[: len(cliff_points)] = CONFIRMED_HIT_COUNT

    def remove_points_where(self, is_obsolete: Callable[[Array], Array]) -> None:
        """Remove measured points other than cliffs. `is_obsolete` maps points (n, 3) to a mask (n,)."""
        for points in (self.laser_points, self.depth_points):
            for index in np.flatnonzero(is_obsolete(points.get_points()))[::-1]:
                if points.point_type[index] != PointType.CLIFF.value:
                    remove_point(points, int(index))


@kernel
def prune_unobserved_points(local_map: LocalMap) -> None:
    """Remove the measured points that border no observed floor, which drift may have displaced. Cliffs stay.

    This is safe because the base shield does not enter unobserved floor.
    """
    for points in (local_map.laser_points, local_map.depth_points):
        for index in range(points.count - 1, -1, -1):
            is_cliff = points.point_type[index] == PointType.CLIFF.value
            if not (is_cliff or has_observed_neighbor(local_map.observed_grid, points.x[index], points.y[index])):
                remove_point(points, index)


def _create_cliff_rings(cliff_points: Array) -> Array:
    return (cliff_points + _RING_OFFSETS_M[:, None]).reshape(-1, 3)
