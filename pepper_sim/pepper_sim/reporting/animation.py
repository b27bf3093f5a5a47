"""The frames of a report's animation. Their keys are read by `templates/player.js` and `templates/episode.js`."""

from collections.abc import Callable
from typing import Any, TypeAlias

import numpy as np
from pepper_model.geometry.se2 import Pose
from pepper_model.geometry.se3 import transform_to_parent
from pepper_model.jit.record import Array
from pepper_model.robot.base import PERIOD_S
from pepper_model.robot.collision_geometry import HEAD_LINK, compute_link_centers
from pepper_model.robot.joints import LEFT_ARM, RIGHT_ARM
from pepper_model.robot.kinematics import FINGERTIP_OFFSET_M, compute_arm_frames, compute_torso_frame
from pepper_perception.depth.depth_scan import COLUMN_COUNT, DepthScan, compute_column_tangent
from pepper_perception.people.voxel_grid import voxel_downsample
from pepper_runtime.navigation_stack import NavigationStack

from pepper_sim.people.trajectory_playback import get_present_indices
from pepper_sim.simulator_base import SimulatorBase

MAX_FRAME_COUNT = 900
INITIAL_STEPS_PER_FRAME = 2
POINT_SPACING_M = 0.07
PATH_STRIDE = 3
DECIMAL_PLACES = 3

# Points of the drawn skeleton, in the torso frame.
HIP_OFFSET_M = (0.0, 0.0, -0.2)
CHEST_OFFSET_M = (0.0, 0.0, 0.05)

AnimationFrame: TypeAlias = dict[str, Any]


class Animation:
    """Evenly spaced frames. The frame rate halves whenever there are more than MAX_FRAME_COUNT."""

    def __init__(self) -> None:
        self.frames: list[AnimationFrame] = []
        self.step_count = 0
        self._steps_per_frame = INITIAL_STEPS_PER_FRAME

    @property
    def period_s(self) -> float:
        """The interval between frames."""
        return self._steps_per_frame * PERIOD_S

    def record_step(self, create_frame: Callable[[], AnimationFrame]) -> None:
        """Count one control step, and call `create_frame` only if a frame is due."""
        if self.step_count % self._steps_per_frame == 0:
            self.frames.append(create_frame())
            if len(self.frames) > MAX_FRAME_COUNT:
                self.frames = self.frames[::2]
                self._steps_per_frame *= 2
        self.step_count += 1


def create_ground_truth_frame(simulator: SimulatorBase, state: str) -> AnimationFrame:
    """Return the time, the behavior state, and the true robot and people in the map frame.

    Each row of `people` is a person's index, x, y and yaw.
    """
    indices = get_present_indices(simulator.people)
    people = simulator.people
    people_rows = np.column_stack([indices, people["x"][indices], people["y"][indices], people["pose"]["yaw"][indices]])
    skeleton_map = simulator.pose.to_parent(_compute_skeleton(simulator.robot.joint_positions))
    return {
        "t": simulator.time_s,
        "state": state,
        "pose": np.round(simulator.pose, DECIMAL_PLACES).tolist(),
        "people": people_rows.round(DECIMAL_PLACES).tolist(),
        "skeleton": skeleton_map.round(DECIMAL_PLACES).tolist(),
    }


def create_estimate_frame(pose: Pose, stack: NavigationStack) -> AnimationFrame:
    """Return the stack's local map, plan, sensor coverage and reach target.

    Args:
        pose: The pose at which the base is drawn. Each estimate keeps its position relative to the base.
        stack: The stack after a step.
    """
    world_model = stack.world_model
    odom_pose = stack.readings.odom_pose

    def encode_odom_points(points_odom: Array) -> Array:
        return encode_centimeters(pose.to_parent(odom_pose.to_local(points_odom[..., :2])))

    laser_points_odom = world_model.local_map.laser_points.get_points()
    depth_points_odom = world_model.local_map.depth_points.get_points()
    plan = stack.plan
    reach_goal = stack.reach_goal
    return {
        "laser": encode_odom_points(voxel_downsample(laser_points_odom, POINT_SPACING_M, axes=(0, 1))),
        "depth": encode_odom_points(voxel_downsample(depth_points_odom, POINT_SPACING_M, axes=(0, 1))),
        # The stride counts from the end, so that the goal is included.
        "path": encode_odom_points(plan.path_odom[::-PATH_STRIDE][::-1]) if plan else [],
        "beams": encode_centimeters(pose.to_parent(world_model.beams.compute_end_points())),
        "view": encode_centimeters(pose.to_parent(_compute_free_space_polygon(world_model.depth_scan))),
        "target": pose.to_parent(np.array(reach_goal.target_base)).round(DECIMAL_PLACES).tolist()
        if reach_goal
        else None,
    }


def encode_centimeters(points: Array) -> Array:
    """Return `points`, in m, as a flat array of integer centimeters, which keeps the report small."""
    return np.rint(100 * points).astype(np.int32).ravel()


def _compute_free_space_polygon(depth_scan: DepthScan) -> Array:
    """Return the outline of the area that the depth scan observed as free, in the base frame. Shape (n, 2)."""
    columns = np.flatnonzero(depth_scan.free_range_m > 0)
    first_tangent = compute_column_tangent(depth_scan, 0)
    last_tangent = compute_column_tangent(depth_scan, COLUMN_COUNT - 1)
    tangents = np.linspace(first_tangent, last_tangent, COLUMN_COUNT)[columns]
    forward_m = np.minimum(depth_scan.free_range_m[columns], depth_scan.far_range_m)
    polygon_camera = np.vstack([(0.0, 0.0), np.column_stack([forward_m, forward_m * tangents])])
    return Pose(*depth_scan.pose.item()).to_parent(polygon_camera)


def _compute_skeleton(joint_positions: Array) -> Array:
    """Return the hip, chest and head, then each arm's shoulder, elbow, wrist and fingertip, in the base frame."""
    torso_frame = compute_torso_frame(joint_positions)
    points_base = [
        transform_to_parent(torso_frame, HIP_OFFSET_M),
        transform_to_parent(torso_frame, CHEST_OFFSET_M),
        compute_link_centers(joint_positions, RIGHT_ARM)[HEAD_LINK],
    ]
    for arm in (RIGHT_ARM, LEFT_ARM):
        shoulder, elbow, wrist_frame = compute_arm_frames(joint_positions, arm)
        points_base += [shoulder, elbow, wrist_frame.origin, transform_to_parent(wrist_frame, FINGERTIP_OFFSET_M)]
    return np.array(points_base)
