"""Collisions and touches from Gazebo's contact sensors.

Gazebo identifies a collision shape as `model::link::shape`, and the SDF templates encode what it is in those names:

- The robot's shapes are `base`, `hand_sensor` and `sphere-<index of the link sphere>`.
- A person's link is `<actor index>-<link name>`, and its shapes are `<body part>-<solid index>`.
- A cliff is `drop-<index>`.
"""

import math
from collections import deque
from collections.abc import Hashable
from typing import NamedTuple

import numpy as np
from pepper_model.geometry.se2 import Pose
from pepper_model.jit.record import Array

from pepper_sim.physics.arm_contacts import Touch, compute_all_link_centers
from pepper_sim.physics.base_collisions import is_robot_at_fault
from pepper_sim.physics.primitives import BODY_PART_NAMES, NO_OWNER, BodyPart
from pepper_sim.simulator_base import SimulatorBase

ROBOT_MODEL = "pepper"
PEOPLE_MODEL_PREFIX = "people"
BASE_SHAPE = "base"
HAND_SENSOR_SHAPE = "hand_sensor"
CLIFF_SHAPE = "drop"

CONTACT_TIMEOUT_S = 0.3  # A contact that has not been reported for this long has ended.
APPROACH_TICK_COUNT = 4  # The contact speed is the maximum over these ticks, since the contact may have stopped it.


class _MotionSample(NamedTuple):
    time_s: float
    pose: Pose
    joint_positions: Array


class _ActiveTouch(NamedTuple):
    """A touch, with the link sphere that began it and that sphere's position and direction of motion at the time."""

    touch: Touch
    link_index: int
    position_map: Array
    direction_map: Array


class ContactMonitor:
    """Classifies the contacts that Gazebo reports.

    Attributes:
        touches: The contacts of the arms and the head.
        has_collided: True after the base has hit an obstacle, or a person through the robot's fault.
        has_fallen: True after the base has reached a cliff.
        walked_into_count: Number of contacts with the base that people caused.
    """

    def __init__(self, simulator: SimulatorBase, person_indices: Array) -> None:
        """`person_indices` is `ActorPool.person_indices`, which the pool updates in place."""
        self._simulator = simulator
        self._person_indices = person_indices
        self.touches: list[Touch] = []
        self.has_collided = False
        self.has_fallen = False
        self.walked_into_count = 0
        self._motion_history: deque[_MotionSample] = deque(maxlen=APPROACH_TICK_COUNT + 1)
        self._report_times_s: dict[Hashable, float] = {}  # By robot shape, by person index, and by (person, body part).
        self._active_touches: dict[tuple[int, str], _ActiveTouch] = {}

    def record_motion(self, time_s: float, pose: Pose, joint_positions: Array) -> None:
        """Record the robot's true pose, in the map frame, and its joint positions at one tick."""
        self._motion_history.append(_MotionSample(time_s, pose, joint_positions.copy()))

    def is_in_contact(self, shape_name: str) -> bool:
        """Return True if the robot's shape `BASE_SHAPE` or `HAND_SENSOR_SHAPE` is in contact with anything."""
        return bool(self._motion_history) and self._is_active(shape_name)

    def handle_contact(self, first_name: str, second_name: str) -> Touch | None:
        """Process a contact between two shapes, given by their full names. Return the touch if a new one begins."""
        if len(self._motion_history) < 2:
            return None
        is_robot_first = first_name.startswith(f"{ROBOT_MODEL}::")
        robot_name, other_name = (first_name, second_name) if is_robot_first else (second_name, first_name)
        shape_name, _, link_number = robot_name.split("::")[-1].partition("-")
        person_index, part_name = self._parse_other_shape(other_name)
        self._record_report(shape_name)
        if shape_name == BASE_SHAPE:
            self._handle_base_contact(person_index, part_name)
        elif shape_name != HAND_SENSOR_SHAPE:
            return self._handle_link_contact(int(link_number), person_index, part_name)
        return None

    def _parse_other_shape(self, full_name: str) -> tuple[int, str]:
        """Return the index of the person who owns a shape, or `NO_OWNER`, and the shape's name without its index."""
        names = full_name.split("::")
        part_name = names[-1].rpartition("-")[0]
        if not names[0].startswith(PEOPLE_MODEL_PREFIX):
            return NO_OWNER, part_name
        actor_index = int(names[1].partition("-")[0])
        return int(self._person_indices[actor_index]), part_name

    def _is_active(self, key: Hashable) -> bool:
        return self._motion_history[-1].time_s - self._report_times_s.get(key, -math.inf) < CONTACT_TIMEOUT_S

    def _record_report(self, key: Hashable) -> None:
        self._report_times_s[key] = self._motion_history[-1].time_s

    def _handle_link_contact(self, link_index: int, person_index: int, part_name: str) -> Touch | None:
        """Start a touch, or update the overshoot of the one that is in progress."""
        positions_map = np.array(
            [
                sample.pose.to_parent(compute_all_link_centers(sample.joint_positions)[link_index])
                for sample in self._motion_history
            ]
        )
        key = (person_index, part_name)
        is_continuing = self._is_active(key)
        self._record_report(key)
        if is_continuing:
            active = self._active_touches[key]
            if link_index == active.link_index:
                overshoot_m = float((positions_map[-1] - active.position_map) @ active.direction_map)
                active.touch.overshoot_m = max(active.touch.overshoot_m, overshoot_m)
            return None
        intervals_s = np.diff([sample.time_s for sample in self._motion_history])
        speeds_mps = np.linalg.norm(np.diff(positions_map, axis=0), axis=1) / intervals_s
        body_part_name = part_name if part_name in BODY_PART_NAMES else BODY_PART_NAMES[BodyPart.OTHER]
        touch = Touch(self._simulator.time_s, body_part_name, float(speeds_mps.max()), person_index)
        distance_m = max(math.dist(positions_map[-1], positions_map[0]), 1e-9)
        direction_map = (positions_map[-1] - positions_map[0]) / distance_m
        self._active_touches[key] = _ActiveTouch(touch, link_index, positions_map[-1], direction_map)
        self.touches.append(touch)
        return touch

    def _handle_base_contact(self, person_index: int, part_name: str) -> None:
        """Record a collision, or attribute a new contact with a person to the robot or to that person."""
        if person_index == NO_OWNER:
            self.has_collided = True
            if part_name == CLIFF_SHAPE:
                self.has_fallen = True
            return
        person = self._simulator.people[person_index]
        if self._simulator.time_s < person.grace_period_end_s:
            return
        is_continuing = self._is_active(person_index)
        self._record_report(person_index)
        if is_continuing:
            return
        oldest = self._motion_history[0]
        latest = self._motion_history[-1]
        displacement_x, displacement_y = latest.pose.xy - oldest.pose.xy
        offset_x, offset_y = (person.x, person.y) - oldest.pose.xy
        if is_robot_at_fault(displacement_x, displacement_y, offset_x, offset_y, latest.time_s - oldest.time_s):
            self.has_collided = True
        else:
            self.walked_into_count += 1
