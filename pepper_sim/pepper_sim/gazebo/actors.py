"""Actors: the articulated Gazebo models that follow the simulator's people. They are not SDF `<actor>` elements."""

from typing import NamedTuple

import numpy as np
from pepper_model.geometry.se2 import Pose
from pepper_model.geometry.se3 import Vector
from pepper_model.jit.record import Array

from pepper_sim.people.body_geometry import ADULT_HEIGHT_M, create_body
from pepper_sim.people.motion import get_body_solids
from pepper_sim.people.trajectory_playback import get_present_indices
from pepper_sim.physics.primitives import NO_OWNER, BodySegment, Solids
from pepper_sim.simulator_base import SimulatorBase

PLANAR_JOINT_COUNT = 3  # Translation along x and y, and rotation about z.
UNUSED_ACTOR_OFFSET_M = 10.0  # An actor that represents nobody stands this far outside the map.
MAX_INTERPOLATED_CHANGE = 1.0  # In m or rad per period. A joint with a larger change is moved at once.

_ARM_SEGMENTS = (BodySegment.UPPER_ARM, BodySegment.LOWER_ARM, BodySegment.PALM)
_LEG_SEGMENTS = (BodySegment.LEG, BodySegment.FOOT)


class ActorLimb(NamedTuple):
    """A rigid arm or leg.

    Attributes:
        name: The name of its link, without the actor's prefix.
        pivot_m: Position of the shoulder or hip in the actor's frame.
        solid_indices: Indices into `Actor.solids`. The position of the last one determines the joint angles.
        is_arm: True for an arm, which has a roll joint in addition to the pitch joint.
    """

    name: str
    pivot_m: Vector
    solid_indices: list[int]
    is_arm: bool


class Actor(NamedTuple):
    """The model of one person.

    Attributes:
        start_pose: The pose in the map frame at which the planar joints are zero.
        solids: The shapes of the body.
        limbs: The movable limbs.
        first_joint_index: Index in the position command of the planar joints, which the limbs' joints follow.
    """

    start_pose: Pose
    solids: Solids
    limbs: list[ActorLimb]
    first_joint_index: int


class ActorPool:
    """One actor for each scripted person, and a shared set for the recorded people, most of whom are absent at a time.

    Attributes:
        models: All actors, those of the scripted people first.
        person_indices: For each actor, the index of the person whom it represents, or `NO_OWNER`. Updated in place.
    """

    def __init__(self, simulator: SimulatorBase) -> None:
        self._simulator = simulator
        scene = simulator.scene
        self._scripted_count = len(scene.scenario.people)
        self._joint_count = 0
        self.models: list[Actor] = []
        for person, specification in zip(simulator.people, scene.scenario.people, strict=False):
            solids = get_body_solids(person, simulator.solids)
            limbs = [] if specification.lying else _create_limbs(solids, has_movable_legs=bool(specification.path))
            self._add_actor(Pose(*person.pose.item()), solids, limbs)
        x, y = scene.map.bounds[0] - UNUSED_ACTOR_OFFSET_M
        for index in range(scene.playback.max_concurrent_count if scene.playback else 0):
            self._add_actor(Pose(x - index, y, 0.0), create_body(ADULT_HEIGHT_M), [])
        self.person_indices = np.arange(len(self.models))
        self.person_indices[self._scripted_count :] = NO_OWNER
        self._previous_targets = np.zeros(self._joint_count)
        self._targets = np.zeros(self._joint_count)

    def update_targets(self) -> None:
        """Compute the joint targets for the end of the period. Call it whenever the simulator's people have moved."""
        self._assign_recorded_people()
        targets = []
        for actor, person_index in zip(self.models, self.person_indices.tolist(), strict=True):
            targets += self._compute_joint_positions(actor, person_index)
        self._previous_targets = self._targets
        self._targets = np.array(targets, float)

    def interpolate_joint_positions(self, period_fraction: float) -> Array:
        """Return the positions of all joints, in m and rad, between the previous targets (0) and the latest (1)."""
        change = self._targets - self._previous_targets
        fractions = np.where(np.abs(change) > MAX_INTERPOLATED_CHANGE, 1.0, period_fraction)
        return self._previous_targets + fractions * change

    def _add_actor(self, start_pose: Pose, solids: Solids, limbs: list[ActorLimb]) -> None:
        self.models.append(Actor(start_pose, solids, limbs, self._joint_count))
        self._joint_count += PLANAR_JOINT_COUNT + sum(2 if limb.is_arm else 1 for limb in limbs)

    def _assign_recorded_people(self) -> None:
        """Release the actors of recorded people who have left, and assign free actors to those who have appeared."""
        assignments = self.person_indices[self._scripted_count :]  # A view.
        present_indices = self._scripted_count + get_present_indices(self._simulator.people[self._scripted_count :])
        assignments[~np.isin(assignments, present_indices)] = NO_OWNER
        unassigned_indices = np.setdiff1d(present_indices, assignments)
        assignments[np.flatnonzero(assignments == NO_OWNER)[: len(unassigned_indices)]] = unassigned_indices

    def _compute_joint_positions(self, actor: Actor, person_index: int) -> list[float]:
        """Return the joint positions at which `actor` coincides with a person. Limb angles are linearized."""
        if person_index == NO_OWNER:
            return [0.0] * PLANAR_JOINT_COUNT
        person = self._simulator.people[person_index]
        is_scripted = person_index < self._scripted_count
        yaw = person.pose.yaw if is_scripted else np.arctan2(person.displacement_y, person.displacement_x)
        pose = Pose(person.x, person.y, yaw)
        solids = get_body_solids(person, self._simulator.solids)
        positions = list(actor.start_pose.to_local_pose(pose))
        for limb in actor.limbs:
            end_solid = solids[limb.solid_indices[-1]]
            forward_m, left_m, _ = pose.to_local_pose(Pose(end_solid.x, end_solid.y, 0.0))
            length_m = limb.pivot_m[2] - (end_solid.bottom + end_solid.top) / 2
            positions.append((end_solid.forward - forward_m) / length_m)
            if limb.is_arm:
                positions.append((left_m - end_solid.left) / length_m)
        return positions


def _create_limbs(solids: Solids, has_movable_legs: bool) -> list[ActorLimb]:
    """Group the solids of a body into arms and, for a person who walks, legs."""
    segments_by_limb: dict[str, tuple[BodySegment, ...]] = {"arm": _ARM_SEGMENTS}
    if has_movable_legs:
        segments_by_limb["leg"] = _LEG_SEGMENTS
    limbs = []
    for limb_name, segments in segments_by_limb.items():
        for side_name, side_sign in (("right", -1.0), ("left", 1.0)):
            is_in_limb = np.isin(solids["body_segment"], segments) & (solids["left"] * side_sign > 0)
            indices: list[int] = np.flatnonzero(is_in_limb).tolist()
            indices.sort(key=lambda index: solids[index].body_segment)
            root_solid = solids[indices[0]]
            pivot_m = (root_solid.forward, root_solid.left, root_solid.top)
            limbs.append(ActorLimb(f"{side_name}_{limb_name}", pivot_m, indices, is_arm=limb_name == "arm"))
    return limbs
