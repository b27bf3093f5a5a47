"""The distances to everything that the base and the arm must stay clear of during one touch."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from pepper_localmap.mapping.local_map import LocalMap
from pepper_model.jit.record import Array
from pepper_model.robot.base import BASE_RADIUS_M, ROBOT_HEIGHT_M
from pepper_perception.detection.types import LimbType
from pepper_perception.people.person_segmentation import PersonEstimate
from scipy.spatial import KDTree

from pepper_unfreeze_bt.blackboard import TickInput
from pepper_unfreeze_bt.blockers.inspection import FOOT_RADIUS_M, BlockerInspection
from pepper_unfreeze_bt.blockers.walls import is_wall
from pepper_unfreeze_bt.touch.config import BasePlacementConfig
from pepper_unfreeze_bt.touch.point_filters import (
    downsample_points,
    get_points_outside_person,
    is_outside_person,
    remove_limb_points,
)

MAX_FOOT_HEIGHT_M = 0.3  # includes the shins
MAX_ARM_QUERY_DISTANCE_M = 0.25  # a point that is farther from the arm has no effect on its cost

# The base stops if its motion over the prediction time brings it nearer to feet, and too near.
FOOT_PREDICTION_TIME_S = 0.5
MIN_FOOT_APPROACH_M = 0.002
FOOT_CLEARANCE_TOLERANCE_M = 0.015


@dataclass(frozen=True)
class ClearanceModel:
    """Spatial indexes of the surroundings of one limb, in the odometry frame. Only `body` is three-dimensional.

    Attributes:
        config: The required clearances.
        obstacles: The obstacles of the base shield and of the inspection.
        unobserved: The boundary of the floor that has been observed.
        feet: The feet of all inspected people, and any other low, unmapped points.
        bystanders: Unmapped points that are not feet, walls or the selected person.
        body: The inspected points up to the robot's height, without the limb.
        background: The local map's depth points that do not belong to the selected person.
    """

    config: BasePlacementConfig
    obstacles: KDTree
    unobserved: KDTree
    feet: KDTree
    bystanders: KDTree
    body: KDTree
    background: KDTree

    def compute_arm_distances_m(self, link_centers_odom: Array) -> Array:
        """Return the distance from each point, of shape (..., 3), to the nearest that the arm must not touch."""
        body_distances_m, _ = self.body.query(link_centers_odom, distance_upper_bound=MAX_ARM_QUERY_DISTANCE_M)
        background_distances_m, _ = self.background.query(
            link_centers_odom[..., :2], distance_upper_bound=MAX_ARM_QUERY_DISTANCE_M
        )
        return np.minimum(body_distances_m, background_distances_m)

    def is_approaching_feet(self, tick_input: TickInput) -> bool:
        """Return whether the base is about to get too near to feet, as when the shield deflects it from its line."""
        command = tick_input.previous_command
        predicted_base = (FOOT_PREDICTION_TIME_S * command.vx, FOOT_PREDICTION_TIME_S * command.vy)
        positions_odom = tick_input.odom_pose.to_parent(np.array([(0.0, 0.0), predicted_base]))
        current_m, predicted_m = query_distances_m(self.feet, positions_odom)
        min_distance_m = BASE_RADIUS_M + self.config.foot_clearance_m - FOOT_CLEARANCE_TOLERANCE_M
        return bool(predicted_m < min(current_m - MIN_FOOT_APPROACH_M, min_distance_m))


def query_distances_m(index: KDTree, positions: Array) -> Array:
    """Return the distance from each of `positions`, of shape (..., 2), to the nearest point in `index`."""
    distances_m, _ = index.query(positions)
    return distances_m


def build_clearance_model(
    tick_input: TickInput,
    local_map: LocalMap,
    unmapped_points_odom: Array,
    inspection: BlockerInspection,
    person: PersonEstimate,
    limb_type: LimbType,
    limb_positions_odom: Sequence[Array],
    config: BasePlacementConfig,
) -> ClearanceModel:
    """Index what the inspection has observed and what the base shield knows.

    Args:
        tick_input: The input of this tick.
        local_map: The sensed obstacles.
        unmapped_points_odom: The local map's confirmed points that are not on the static map. Shape (n, 3).
        inspection: A complete inspection.
        person: The owner of the limb.
        limb_type: The type of the limb.
        limb_positions_odom: The positions that the limb has had, with the point to touch last.
        config: The required clearances.
    """
    view = tick_input.view
    near_points_odom = tick_input.odom_pose.to_parent(view.get_near_points())
    inspected_odom = inspection.points_odom[inspection.points_odom[:, 2] < ROBOT_HEIGHT_M]
    unmapped_odom = unmapped_points_odom[~is_wall(unmapped_points_odom[:, :2], inspection.points_odom)]
    is_bystander = (unmapped_odom[:, 2] > MAX_FOOT_HEIGHT_M) & is_outside_person(unmapped_odom, person)
    low_unmapped_odom = unmapped_odom[unmapped_odom[:, 2] < MAX_FOOT_HEIGHT_M, :2]
    obstacles_odom = np.vstack([near_points_odom[: view.obstacle_count], downsample_points(inspected_odom[:, :2])])
    return ClearanceModel(
        config=config,
        obstacles=KDTree(obstacles_odom),
        unobserved=KDTree(near_points_odom[view.obstacle_count :]),
        feet=KDTree(np.vstack([_find_foot_points(inspection, local_map), low_unmapped_odom])),
        bystanders=KDTree(unmapped_odom[is_bystander, :2]),
        body=KDTree(remove_limb_points(inspected_odom, limb_type, limb_positions_odom)),
        background=KDTree(get_points_outside_person(local_map, person)[:, :2]),
    )


def _find_foot_points(inspection: BlockerInspection, local_map: LocalMap) -> Array:
    """Return the low inspected points and the laser points that are near any inspected person. Shape (n, 2)."""
    low_inspected_odom = inspection.points_odom[inspection.points_odom[:, 2] < MAX_FOOT_HEIGHT_M]
    low_points_odom = np.vstack([low_inspected_odom, local_map.laser_points.get_points()])[:, :2]
    person_axes = KDTree([person.axis_odom for person in inspection.persons or ()])
    return low_points_odom[query_distances_m(person_axes, low_points_odom) < FOOT_RADIUS_M]
