"""The base placement of the reach paper, which the benchmarks inject for comparison."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from pepper_model.jit.record import Array
from pepper_model.robot.base import BASE_RADIUS_M
from pepper_model.robot.joints import RIGHT_ARM

from pepper_unfreeze_bt.blackboard import TickInput
from pepper_unfreeze_bt.geometry import compute_direction_rad
from pepper_unfreeze_bt.touch.base_placement import BasePlacement
from pepper_unfreeze_bt.touch.clearance_model import ClearanceModel, query_distances_m

PATH_FRACTIONS = np.linspace(0.0, 1.0, 100)[:, None]  # at which the line to the person is checked


@dataclass(frozen=True)
class FixedBasePlacement:
    """A `BasePlacementStrategy` that faces the person, as near as their feet allow, and always uses the right arm."""

    def plan_placement(
        self,
        tick_input: TickInput,
        clearances: ClearanceModel,
        target_odom: Array,
        person_axis_odom: Array,
        arms: Sequence[int],
    ) -> BasePlacement:
        """Return the last free position on the line to the person. The cost prefers the limb farthest to the right."""
        robot_pose = tick_input.odom_pose
        path_odom = robot_pose.xy + PATH_FRACTIONS * (person_axis_odom - robot_pose.xy)
        free_radii_m = np.minimum(
            query_distances_m(clearances.obstacles, path_odom) - clearances.config.obstacle_clearance_m,
            query_distances_m(clearances.feet, path_odom) - clearances.config.foot_clearance_m,
        )
        first_blocked_index = int(np.argmax(free_radii_m < BASE_RADIUS_M))
        return BasePlacement(
            position_odom=path_odom[max(first_blocked_index - 1, 0)],
            yaw_rad=compute_direction_rad(robot_pose.xy, person_axis_odom),
            arm=RIGHT_ARM,
            cost=robot_pose.to_local(target_odom)[1],
        )

    def update_placement(
        self, tick_input: TickInput, clearances: ClearanceModel, target_odom: Array, placement: BasePlacement
    ) -> BasePlacement:
        """Return `placement` unchanged."""
        return placement

    def should_reach_from_here(self, tick_input: TickInput, target_odom: Array) -> bool:
        """Return True: the reach is attempted from wherever the base stops."""
        return True
