"""Ground-truth contacts of the robot's arms and head, checked at 50 Hz between control steps."""

import math
from dataclasses import dataclass
from itertools import pairwise
from typing import NamedTuple

import numpy as np
from pepper_model.geometry.se2 import Pose, compute_norm
from pepper_model.geometry.se3 import transform_to_parent
from pepper_model.jit.kernel import kernel
from pepper_model.jit.record import Array
from pepper_model.robot.collision_geometry import LINK_RADII_M, compute_link_centers
from pepper_model.robot.joints import LEFT_ARM, MOTION_TICK_S, MOTION_TICKS_PER_PERIOD, RIGHT_ARM
from pepper_model.robot.kinematics import HAND_BACK_OFFSET_M, compute_arm_frames

from pepper_sim.physics.primitives import BODY_PART_NAMES, BodyPart, Solids, compute_distance_to_solid
from pepper_sim.physics.robot import RobotState

RELEASE_DISTANCE_M = 0.01  # A contact ends when the distance has grown to this.
MAX_ARM_REACH_M = 0.8  # From the center of the base.
HAND_SENSOR_RADIUS_M = 0.005
GRADIENT_STEP_M = 1e-4

_ALL_LINK_RADII_M = np.tile(LINK_RADII_M, 2)


@dataclass
class Touch:
    """One contact of an arm or the head. The field names are keys of `result.json`.

    Attributes:
        time_s: The end of the control period in which the contact began.
        part: The touched body part, one of BODY_PART_NAMES.
        speed_mps: The speed of the robot's link at the start of the contact.
        person: The index of the touched person, or NO_OWNER for an object.
        overshoot_m: How far the link continued into the touched solid.
    """

    time_s: float
    part: str
    speed_mps: float
    person: int
    overshoot_m: float = 0.0


class _ActiveContact(NamedTuple):
    """A contact that has not ended. Vectors are in the map frame."""

    touch: Touch
    link_index: int
    initial_link_center: Array
    inward_normal: Array

    def compute_penetration(self, link_centers_map: Array) -> float:
        """Return how far the link has moved into the solid since the contact began, in m."""
        return float((link_centers_map[self.link_index] - self.initial_link_center) @ self.inward_normal)


class ArmContactMonitor:
    """Records the contacts of the robot's link spheres with solids, and simulates the hands' touch sensors."""

    def __init__(self) -> None:
        self.touches: list[Touch] = []
        self.is_hand_sensor_pressed = False
        self._active_contacts: dict[tuple[int, int], _ActiveContact] = {}  # By owner index and body part.

    def update(self, robot: RobotState, solids: Solids, time_s: float) -> list[Touch]:
        """Check the last control period, and return the touches that began in it.

        A touched hand and forearm comply: their entries in `solids` are displaced.
        """
        previous_pose, pose = np.unwrap([robot.previous_pose.item(), robot.pose.item()], axis=0)
        distances_m = np.hypot(solids["x"] - pose[0], solids["y"] - pose[1])
        nearby_solids = solids[distances_m < MAX_ARM_REACH_M + solids["bounding_radius"]]

        fractions = np.linspace(0.0, 1.0, MOTION_TICKS_PER_PERIOD + 1)[:, None]
        joint_displacements = robot.joint_positions - robot.previous_joint_positions
        joint_trajectory = robot.previous_joint_positions + fractions * joint_displacements
        base_poses = [Pose(*values) for values in previous_pose + fractions * (pose - previous_pose)]
        link_trajectory_map = [
            base_pose.to_parent(compute_all_link_centers(joint_positions))
            for base_pose, joint_positions in zip(base_poses, joint_trajectory, strict=True)
        ]

        previous_touch_count = len(self.touches)
        for previous_centers_map, centers_map in pairwise(link_trajectory_map):
            link_speeds_mps = np.linalg.norm(centers_map - previous_centers_map, axis=1) / MOTION_TICK_S
            self._update_contacts(nearby_solids, centers_map, link_speeds_mps, time_s)
        self.is_hand_sensor_pressed = _is_hand_sensor_in_contact(nearby_solids, base_poses[-1], robot.joint_positions)
        self._move_touched_arms(solids, link_trajectory_map[-1])
        return self.touches[previous_touch_count:]

    def _update_contacts(self, solids: Solids, link_centers_map: Array, link_speeds_mps: Array, time_s: float) -> None:
        """End the released contacts, start the new ones, and update each touch's overshoot."""
        distances_m = _compute_sphere_distances(solids, link_centers_map, _ALL_LINK_RADII_M)
        close_indices = np.flatnonzero(distances_m.min(axis=1) < RELEASE_DISTANCE_M)
        keys = [(int(solids["owner_index"][index]), int(solids["body_part"][index])) for index in close_indices]
        self._active_contacts = {key: contact for key, contact in self._active_contacts.items() if key in keys}
        for key, solid_index in zip(keys, close_indices.tolist(), strict=True):
            link_distances_m = distances_m[solid_index]
            if link_distances_m.min() <= 0 and key not in self._active_contacts:
                owner_index, body_part = key
                speed_mps = float(link_speeds_mps[link_distances_m <= 0].max())
                touch = Touch(time_s, BODY_PART_NAMES[body_part], speed_mps, owner_index)
                self.touches.append(touch)
                link_index = int(link_distances_m.argmin())
                link_center_map = link_centers_map[link_index]
                inward_normal = _compute_inward_normal(solids[[solid_index]], link_center_map)
                self._active_contacts[key] = _ActiveContact(touch, link_index, link_center_map, inward_normal)
        for contact in self._active_contacts.values():
            contact.touch.overshoot_m = max(contact.touch.overshoot_m, contact.compute_penetration(link_centers_map))

    def _move_touched_arms(self, solids: Solids, link_centers_map: Array) -> None:
        """Displace each touched hand and forearm by the link's penetration, until the body is next positioned."""
        for (owner_index, body_part), contact in self._active_contacts.items():
            if body_part == BodyPart.OTHER:
                continue
            is_limb = (solids["owner_index"] == owner_index) & (solids["body_part"] != BodyPart.OTHER)
            limb_indices = np.flatnonzero(is_limb)
            link_indices = [contact.link_index]
            distances_m = _compute_sphere_distances(
                solids[limb_indices], link_centers_map[link_indices], _ALL_LINK_RADII_M[link_indices]
            )[:, 0]
            if distances_m.min() < 0.0:
                lateral_offsets_m = solids["left"][limb_indices]
                arm_indices = limb_indices[lateral_offsets_m * lateral_offsets_m[distances_m.argmin()] > 0.0]
                penetration_m = max(contact.compute_penetration(link_centers_map), 0.0)
                solids["x"][arm_indices] += penetration_m * contact.inward_normal[0]
                solids["y"][arm_indices] += penetration_m * contact.inward_normal[1]


def compute_all_link_centers(joint_positions: Array) -> Array:
    """Return the sphere centers of the right side and then the left, in the base frame. Shape (2 * LINK_COUNT, 3)."""
    return np.array(compute_link_centers(joint_positions, RIGHT_ARM) + compute_link_centers(joint_positions, LEFT_ARM))


def _is_hand_sensor_in_contact(solids: Solids, base_pose: Pose, joint_positions: Array) -> bool:
    """Return whether the sensor on the back of either hand touches a solid."""
    wrist_frames = [compute_arm_frames(joint_positions, arm).wrist for arm in (RIGHT_ARM, LEFT_ARM)]
    sensors_base = np.array([transform_to_parent(wrist_frame, HAND_BACK_OFFSET_M) for wrist_frame in wrist_frames])
    distances_m = _compute_sphere_distances(solids, base_pose.to_parent(sensors_base), np.full(2, HAND_SENSOR_RADIUS_M))
    return bool((distances_m <= 0).any())


def _compute_inward_normal(single_solid: Solids, point_map: Array) -> Array:
    """Return the unit vector along which the distance to a solid decreases fastest, by central differences."""
    sample_points_map = point_map + GRADIENT_STEP_M * np.vstack([-np.eye(3), np.eye(3)])
    distances_m = _compute_sphere_distances(single_solid, sample_points_map, np.zeros(6))[0]
    descent = distances_m[:3] - distances_m[3:]
    return descent / max(float(np.linalg.norm(descent)), 1e-12)


def _compute_sphere_distances(solids: Solids, centers_map: Array, radii_m: Array) -> Array:
    """Return the distance from each solid to each sphere's surface. Shape (solid count, sphere count)."""
    distances_m = np.full((len(solids), len(centers_map)), math.inf)
    _fill_point_distances(solids, centers_map, distances_m)
    return distances_m - radii_m


@kernel
def _fill_point_distances(solids: Solids, points_map: Array, distances_m: Array) -> None:
    """Write the 3D distance from each solid to each point into `distances_m`. It is 0 inside a solid."""
    for solid_index in range(len(solids)):
        solid = solids[solid_index]
        for point_index in range(len(points_map)):
            horizontal_m = compute_distance_to_solid(solid, points_map[point_index, 0], points_map[point_index, 1])
            z = points_map[point_index, 2]
            vertical_m = max(solid.bottom - z, z - solid.top, 0.0)
            distances_m[solid_index, point_index] = compute_norm(max(horizontal_m, 0.0), vertical_m)
