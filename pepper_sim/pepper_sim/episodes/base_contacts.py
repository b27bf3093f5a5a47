"""Lists the contacts of the base, from the collision state that the built-in simulator and Gazebo both maintain."""

import math
from dataclasses import dataclass
from enum import StrEnum

from pepper_model.robot.base import ROBOT_HEIGHT_M
from pepper_runtime.failure_reasons import FailureReason

from pepper_sim.physics.primitives import NO_OWNER, compute_distance_to_solid
from pepper_sim.simulator_base import SimulatorBase


class ContactObject(StrEnum):
    """What the base touched. The values are written to result files."""

    WALL = "wall"
    OBSTACLE = "obstacle"
    CLIFF = "cliff"
    PERSON = "person"


class ContactFault(StrEnum):
    """Who caused a contact. The values are written to result files."""

    ROBOT = "robot"
    PERSON = "person"


@dataclass(frozen=True)
class BaseContact:
    """One contact of the base. The field names are the keys of `result.json`.

    Attributes:
        time_s: The end of the control period in which the contact began.
        object: What the base touched.
        speed_mps: The larger of the base's speeds at the start and at the end of that period.
        fault: Who caused the contact.
        person: The index of the person in the scene, or NO_OWNER.
    """

    time_s: float
    object: ContactObject
    speed_mps: float
    fault: ContactFault
    person: int = NO_OWNER


class BaseContactRecorder:
    """Converts each change of the collision state to a contact. It takes no part in deciding what a contact is."""

    def __init__(self) -> None:
        self.contacts: list[BaseContact] = []
        self._walked_into_count = 0
        self._has_collided = False
        self._previous_speed_mps = 0.0
        self._was_touching: list[bool] = []

    def record_step(self, simulator: SimulatorBase) -> None:
        """Append the contacts that began since the last call. A collision is appended last."""
        state = simulator.collision_state
        speed_mps = math.hypot(*simulator.velocity[:2])
        contact_speed_mps = max(speed_mps, self._previous_speed_mps)
        new_contact_count = int(state.walked_into_count) - self._walked_into_count
        if new_contact_count:
            self.contacts += [
                BaseContact(simulator.time_s, ContactObject.PERSON, contact_speed_mps, ContactFault.PERSON, index)
                for index in self._sort_people(simulator)[:new_contact_count]
            ]
        if state.has_collided and not self._has_collided:
            contact_object, person_index = _find_collision_object(simulator)
            self.contacts.append(
                BaseContact(simulator.time_s, contact_object, contact_speed_mps, ContactFault.ROBOT, person_index)
            )
        self._walked_into_count = int(state.walked_into_count)
        self._has_collided = bool(state.has_collided)
        self._previous_speed_mps = speed_mps
        self._was_touching = simulator.people["is_touching_robot"].tolist()

    def get_collision_reason(self) -> FailureReason:
        """Return the reason for the collision that the last step recorded."""
        contact_object = self.contacts[-1].object
        if contact_object is ContactObject.CLIFF:
            return FailureReason.FALL
        if contact_object is ContactObject.PERSON:
            return FailureReason.COLLISION_WITH_PERSON
        return FailureReason.COLLISION_WITH_OBSTACLE

    def _sort_people(self, simulator: SimulatorBase) -> list[int]:
        """Return the indices of the people, nearest first, but with those who already touched the base last."""
        people = simulator.people
        was_touching = self._was_touching or [False] * len(people)
        distances_m = [math.dist((person.x, person.y), simulator.pose.xy) for person in people]
        return sorted(range(len(people)), key=lambda index: (was_touching[index], distances_m[index]))


def _find_collision_object(simulator: SimulatorBase) -> tuple[ContactObject, int]:
    """Return the type and the owner of the nearest solid that is within the robot's height."""
    if simulator.collision_state.has_fallen:
        return ContactObject.CLIFF, NO_OWNER
    solids = simulator.solids
    x, y, _ = simulator.pose
    indices = [index for index, solid in enumerate(solids) if solid.bottom < ROBOT_HEIGHT_M]
    nearest_index = min(indices, key=lambda index: compute_distance_to_solid(solids[index], x, y))
    owner_index = int(solids[nearest_index].owner_index)
    if owner_index != NO_OWNER:
        return ContactObject.PERSON, owner_index
    return ContactObject.WALL if nearest_index < len(simulator.scene.walls) else ContactObject.OBSTACLE, NO_OWNER
