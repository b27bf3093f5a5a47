"""Plans the pose of the base for a touch. The arm is short, and reaches farthest to the side."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from itertools import product
from typing import Protocol

import numpy as np
from pepper_model.geometry.se2 import Pose
from pepper_model.geometry.se3 import Vector
from pepper_model.jit.record import Array
from pepper_model.robot.base import BASE_RADIUS_M
from pepper_model.robot.collision_geometry import LINK_RADII_M
from pepper_model.robot.joints import LEFT_ARM, RIGHT_ARM, STAND_POSITIONS_RAD
from pepper_model.robot.kinematics import compute_arm_frames, get_side_sign
from pepper_perception.people.limb_fitting import LIMB_RADIUS_M
from pepper_policies.safety.arm_shield import ArmShieldConfig

from pepper_unfreeze_bt.blackboard import TickInput
from pepper_unfreeze_bt.blockers.standoff_pose import sample_arc
from pepper_unfreeze_bt.geometry import compute_planar_distances
from pepper_unfreeze_bt.touch.clearance_model import ClearanceModel, query_distances_m

ARMS_BY_NAME = {"either": (RIGHT_ARM, LEFT_ARM), "right": (RIGHT_ARM,), "left": (LEFT_ARM,)}

ARM_LENGTH_M = 0.412  # from the shoulder to the fingertip
SHOULDER_OFFSET_M = 0.165  # from the center of the base, toward the target, at full lean
SHOULDER_HEIGHT_M = compute_arm_frames(STAND_POSITIONS_RAD, RIGHT_ARM).shoulder[2] - 0.015  # leaning lowers it

# The depth camera while it looks down at a hand. The offset includes the limb's near side.
CAMERA_OFFSET_M = 0.16
CAMERA_HEIGHT_M = 1.06
BLIND_ZONE_MARGIN_M = 0.04

# The candidates: each bearing of the limb from the base's heading, with its cost, at each distance to the limb's axis.
BEARING_COSTS = {math.radians(58.0): 0.0, math.radians(42.0): 0.15, math.radians(75.0): 0.15}
REACH_OFFSETS_M = np.array([-0.07, -0.045, -0.02, 0.0, 0.02])  # the distance minus the maximum reach
MAX_SIMULATED_POSITION_RANK = 25  # the reach is simulated only from the positions that are best for the base
PATH_FRACTIONS = np.linspace(0.2, 1.0, 9)[:, None, None]  # at which the straight path to a candidate is checked

# Simulated reaches are cached, so their targets are rounded.
TARGET_DISTANCE_DECIMALS = 2
TARGET_HEIGHT_STEPS_PER_M = 50

# The terms of a placement's cost.
TRAVEL_COST_PER_M = 0.4
TURN_COST_PER_RAD = 0.2
PREFERRED_REACH_RESERVE_M = 0.045  # for a hand that moves
REACH_RESERVE_COST_PER_M = 6.0
DISTANCE_REWARD_PER_M = 0.5
BLIND_ZONE_COST_PER_M = 25.0
SUFFICIENT_CLEARANCE_M = 0.03
CLEARANCE_REWARD_PER_M = 4.0
SUFFICIENT_PATH_CLEARANCE_M = 0.01
PATH_CLEARANCE_REWARD_PER_M = 8.0
BYSTANDER_COST_PER_M = 8.0
ARM_CLEARANCE_COST_PER_M = 8.0

PATH_FOOT_TOLERANCE_M = 0.01  # the path may pass this much nearer to feet than the base may stand
MIN_PATH_CLEARANCE_M = -0.1  # negative, since the shield deflects the base around an obstacle on the straight line

# Maps a fingertip target in the base frame to the link centers of the right arm's reach. Shape (steps, links, 3).
ReachSimulator = Callable[[Vector], Array]


@dataclass(frozen=True)
class BasePlacement:
    """A pose of the base in the odometry frame, the arm to reach with from there, and their cost."""

    position_odom: Array
    yaw_rad: float
    arm: int
    cost: float = 0.0


class BasePlacementStrategy(Protocol):
    """Decides where the base stands for a touch. `target_odom` is the point to touch, of shape (3,)."""

    def plan_placement(
        self,
        tick_input: TickInput,
        clearances: ClearanceModel,
        target_odom: Array,
        person_axis_odom: Array,
        arms: Sequence[int],
    ) -> BasePlacement | None:
        """Return a placement for one of `arms`, or None if there is none."""

    def update_placement(
        self, tick_input: TickInput, clearances: ClearanceModel, target_odom: Array, placement: BasePlacement
    ) -> BasePlacement:
        """Return the placement to use instead of `placement` now that the target has moved."""

    def should_reach_from_here(self, tick_input: TickInput, target_odom: Array) -> bool:
        """Return whether to reach although the base has stopped short of the placement."""


def compute_max_reach_m(height_m: float) -> float:
    """Return the largest horizontal distance from the center of the base to the fingertip at `height_m`."""
    return math.sqrt(max(ARM_LENGTH_M**2 - (SHOULDER_HEIGHT_M - height_m) ** 2, 0.0)) + SHOULDER_OFFSET_M


class BasePlacementPlanner:
    """The default strategy. It prefers a placement that is near, has clearance and leaves reach in reserve."""

    def __init__(self, simulate_reach: ReachSimulator, arm_shield_config: ArmShieldConfig) -> None:
        self._simulate_reach = simulate_reach
        self._arm_shield_config = arm_shield_config

    def plan_placement(
        self,
        tick_input: TickInput,
        clearances: ClearanceModel,
        target_odom: Array,
        person_axis_odom: Array,
        arms: Sequence[int],
    ) -> BasePlacement | None:
        """Return the placement of lowest cost that has clearance for both the base and the arm, if there is one."""
        return self._search_placement(tick_input, clearances, target_odom, arms)

    def update_placement(
        self, tick_input: TickInput, clearances: ClearanceModel, target_odom: Array, placement: BasePlacement
    ) -> BasePlacement:
        """Return a new placement for the same arm or, if there is none, the old one."""
        return self._search_placement(tick_input, clearances, target_odom, (placement.arm,)) or placement

    def should_reach_from_here(self, tick_input: TickInput, target_odom: Array) -> bool:
        """Return whether the limb's surface is within the maximum reach."""
        return compute_max_reach_m(target_odom[2]) + LIMB_RADIUS_M > tick_input.compute_distance_m(target_odom)

    def _search_placement(
        self, tick_input: TickInput, clearances: ClearanceModel, target_odom: Array, arms: Sequence[int]
    ) -> BasePlacement | None:
        """Rank the positions by the base's cost, and add the arm's cost where they can still be the best."""
        robot_pose = tick_input.odom_pose
        distances_m = compute_max_reach_m(target_odom[2]) + REACH_OFFSETS_M
        arcs_odom = np.array([sample_arc(target_odom, distance_m, robot_pose.xy) for distance_m in distances_m])
        costs = _compute_base_costs(clearances, robot_pose.xy, arcs_odom.reshape(-1, 2)).reshape(arcs_odom.shape[:2])
        costs += _compute_reach_reserve_costs()[:, None]
        costs += _compute_blind_zone_costs(tick_input, distances_m, target_odom[2])[:, None]
        costs[costs > np.sort(costs, axis=None)[MAX_SIMULATED_POSITION_RANK]] = math.inf

        best = BasePlacement(robot_pose.xy, robot_pose.yaw, RIGHT_ARM, math.inf)
        for bearing_rad, arm, arc_index in product(BEARING_COSTS, arms, range(len(distances_m))):
            arc_costs = costs[arc_index] + BEARING_COSTS[bearing_rad]
            can_improve = arc_costs < best.cost
            if not can_improve.any():
                continue
            poses = _compute_poses(arcs_odom[arc_index, can_improve], target_odom, arm, bearing_rad)
            link_centers_base = self._simulate_link_centers(arm, bearing_rad, distances_m[arc_index], target_odom[2])
            total_costs = self._add_arm_costs(arc_costs[can_improve], poses, link_centers_base, clearances, robot_pose)
            index = int(np.argmin(total_costs))
            if total_costs[index] < best.cost:
                best = BasePlacement(poses[index].xy, float(poses[index].yaw), arm, float(total_costs[index]))
        return best if best.cost < math.inf else None

    def _simulate_link_centers(self, arm: int, bearing_rad: float, distance_m: float, height_m: float) -> Array:
        """Return the link centers in the base frame during a reach. The left arm's mirror the right arm's."""
        surface_distance_m = round(distance_m - LIMB_RADIUS_M, TARGET_DISTANCE_DECIMALS)
        target_base = (
            surface_distance_m * math.cos(bearing_rad),
            -surface_distance_m * math.sin(bearing_rad),
            round(height_m * TARGET_HEIGHT_STEPS_PER_M) / TARGET_HEIGHT_STEPS_PER_M,
        )
        return self._simulate_reach(target_base) * (1, -get_side_sign(arm), 1)

    def _add_arm_costs(
        self, costs: Array, poses: list[Pose], link_centers_base: Array, clearances: ClearanceModel, robot_pose: Pose
    ) -> Array:
        """Return `costs` plus those of turning and of the arm's clearance; infinite where the shield would stop it."""
        link_centers_odom = np.array([pose.to_parent(link_centers_base) for pose in poses])
        link_clearances_m = clearances.compute_arm_distances_m(link_centers_odom) - LINK_RADII_M
        clearances_m = link_clearances_m.min(axis=(1, 2)) - self._arm_shield_config.keep_out_margin_m
        deficits_m = np.maximum(clearances.config.preferred_arm_clearance_m - clearances_m, 0.0)
        yaws_rad = np.array([pose.yaw for pose in poses])
        turns_rad = np.abs((yaws_rad - robot_pose.yaw + math.pi) % math.tau - math.pi)
        total_costs = costs + TURN_COST_PER_RAD * turns_rad + ARM_CLEARANCE_COST_PER_M * deficits_m
        return np.where(clearances_m > 0.0, total_costs, math.inf)


def _compute_poses(positions_odom: Array, target_odom: Array, arm: int, bearing_rad: float) -> list[Pose]:
    """Return, for each position, the pose from which the target is at `bearing_rad` on the side of `arm`."""
    directions_rad = np.arctan2(target_odom[1] - positions_odom[:, 1], target_odom[0] - positions_odom[:, 0])
    yaws_rad = directions_rad - get_side_sign(arm) * bearing_rad
    return [Pose(x, y, yaw_rad) for (x, y), yaw_rad in zip(positions_odom, yaws_rad, strict=True)]


def _compute_reach_reserve_costs() -> Array:
    """Return the cost of each of `REACH_OFFSETS_M`: stand as far away as the preferred reserve allows."""
    deficits_m = np.maximum(REACH_OFFSETS_M + PREFERRED_REACH_RESERVE_M, 0.0)
    return REACH_RESERVE_COST_PER_M * deficits_m - DISTANCE_REWARD_PER_M * REACH_OFFSETS_M


def _compute_blind_zone_costs(tick_input: TickInput, distances_m: Array, target_height_m: float) -> Array:
    """Return the cost of each distance at which the target is too near for the depth camera."""
    depths_m = np.hypot(distances_m - CAMERA_OFFSET_M, CAMERA_HEIGHT_M - target_height_m)
    min_depth_m = tick_input.readings.depth_camera.min_depth_m + BLIND_ZONE_MARGIN_M
    return BLIND_ZONE_COST_PER_M * np.maximum(min_depth_m - depths_m, 0.0)


def _compute_base_costs(clearances: ClearanceModel, robot_odom: Array, positions_odom: Array) -> Array:
    """Return the cost of driving straight to each position and standing there; infinite without enough clearance."""
    config = clearances.config
    paths_odom = robot_odom + PATH_FRACTIONS * (positions_odom - robot_odom)

    # The clearances of the base's rim, each of shape (path samples, positions).
    obstacle_distances_m = query_distances_m(clearances.obstacles, paths_odom) - config.obstacle_clearance_m
    from_obstacles_m = np.minimum(obstacle_distances_m, query_distances_m(clearances.unobserved, paths_odom))
    from_obstacles_m -= BASE_RADIUS_M
    from_feet_m = query_distances_m(clearances.feet, paths_odom) - BASE_RADIUS_M - config.foot_clearance_m
    from_bystanders_m = query_distances_m(clearances.bystanders, paths_odom) - BASE_RADIUS_M

    path_clearances_m = from_obstacles_m.min(axis=0)
    final_clearances_m = np.min(
        [from_obstacles_m[-1], from_feet_m[-1], from_feet_m.min(axis=0) + PATH_FOOT_TOLERANCE_M], axis=0
    )
    # The head tracks the limb during the approach, so a bystander's hand may have moved since it was observed.
    bystander_clearances_m = from_bystanders_m[len(paths_odom) // 2 :].min(axis=0)
    costs = (
        TRAVEL_COST_PER_M * compute_planar_distances(positions_odom, robot_odom)
        - CLEARANCE_REWARD_PER_M * np.minimum(final_clearances_m, SUFFICIENT_CLEARANCE_M)
        - PATH_CLEARANCE_REWARD_PER_M * np.minimum(path_clearances_m, SUFFICIENT_PATH_CLEARANCE_M)
        + BYSTANDER_COST_PER_M * np.maximum(config.preferred_bystander_clearance_m - bystander_clearances_m, 0.0)
    )
    is_infeasible = (
        (final_clearances_m < 0.0)
        | (from_bystanders_m[-1] < config.min_bystander_clearance_m)
        | (path_clearances_m < MIN_PATH_CLEARANCE_M)
    )
    return np.where(is_infeasible, math.inf, costs)
