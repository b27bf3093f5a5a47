"""Ground-truth collision checks of the base, continuous between steps. They share no code with the base shield."""

from pepper_model.geometry.se2 import compute_norm
from pepper_model.jit.kernel import kernel
from pepper_model.jit.record import Record
from pepper_model.robot.base import BASE_RADIUS_M, PERIOD_S, ROBOT_HEIGHT_M

from pepper_sim.people.motion import People, PersonState
from pepper_sim.physics.primitives import NO_OWNER, Solid, Solids, SurfaceType, compute_distance_to_solid
from pepper_sim.physics.robot import RobotState

AT_FAULT_SPEED_MPS = 0.05  # Above this speed toward a person, a contact is the robot's fault.
MAX_CLEARANCE_M = 1.5
TERNARY_SEARCH_ITERATIONS = 16


class CollisionState(Record):
    """The clearances in the last step, and the contacts since the start of the episode."""

    clearance_m: float  # From the edge of the base to the nearest object or person, at most MAX_CLEARANCE_M.
    person_clearance_m: float
    has_fallen: bool  # A part of the base has been over a cliff.
    has_collided: bool  # With an object, or with a person by the robot's fault.
    walked_into_count: int  # Contacts with people that were not the robot's fault.


@kernel
def check_collisions(
    collision_state: CollisionState, robot: RobotState, solids: Solids, people: People, time_s: float
) -> None:
    """Update `collision_state`, and each person's `is_touching_robot`, for the robot's motion in the last step.

    Args:
        collision_state: Updated in place.
        robot: It has moved from `previous_pose` to `pose`.
        solids: All solids of the world. Those of people come last.
        people: All people of the world.
        time_s: The time at the end of the step.
    """
    x = robot.pose.x
    y = robot.pose.y
    displacement_x = x - robot.previous_pose.x
    displacement_y = y - robot.previous_pose.y
    collision_state.clearance_m = MAX_CLEARANCE_M
    collision_state.person_clearance_m = MAX_CLEARANCE_M

    for index in range(len(solids)):
        solid = solids[index]
        if solid.owner_index != NO_OWNER:
            break
        clearance_m = _compute_swept_clearance(solid, x, y, displacement_x, displacement_y)
        collision_state.clearance_m = min(collision_state.clearance_m, clearance_m)
        if clearance_m <= 0.0:
            collision_state.has_collided = True
            if solid.surface_type == SurfaceType.CLIFF:
                collision_state.has_fallen = True

    for index in range(len(people)):
        person = people[index]
        clearance_m = _compute_person_clearance(person, solids, x, y, displacement_x, displacement_y)
        is_touching = clearance_m <= 0.0
        if time_s >= person.grace_period_end_s:
            collision_state.person_clearance_m = min(collision_state.person_clearance_m, clearance_m)
            if is_touching:
                _record_person_contact(collision_state, robot, person, displacement_x, displacement_y)
        person.is_touching_robot = is_touching
    collision_state.clearance_m = min(collision_state.clearance_m, collision_state.person_clearance_m)


@kernel
def is_robot_at_fault(
    displacement_x: float, displacement_y: float, person_offset_x: float, person_offset_y: float, duration_s: float
) -> bool:
    """Return whether the robot approached a person faster than AT_FAULT_SPEED_MPS.

    Args:
        displacement_x: The robot's displacement during `duration_s`, in m.
        displacement_y: Its y component.
        person_offset_x: The vector from the robot to the person at the start of that motion, in the same frame.
        person_offset_y: Its y component.
        duration_s: The duration of the motion.
    """
    projection = displacement_x * person_offset_x + displacement_y * person_offset_y
    return projection > AT_FAULT_SPEED_MPS * duration_s * compute_norm(person_offset_x, person_offset_y)


@kernel
def _record_person_contact(
    collision_state: CollisionState,
    robot: RobotState,
    person: PersonState,
    displacement_x: float,
    displacement_y: float,
) -> None:
    """Count a contact as a collision if the robot is at fault, and otherwise once as `walked_into_count`."""
    offset_x = person.x - person.displacement_x - robot.previous_pose.x
    offset_y = person.y - person.displacement_y - robot.previous_pose.y
    is_new_contact = not person.is_touching_robot
    # A person who never reacts walks through the robot and emerges in front of it. That is still the same contact.
    is_closing = compute_norm(person.x - robot.pose.x, person.y - robot.pose.y) < compute_norm(offset_x, offset_y)
    is_at_fault = is_robot_at_fault(displacement_x, displacement_y, offset_x, offset_y, PERIOD_S)
    if is_at_fault and (is_new_contact or is_closing):
        collision_state.has_collided = True
    elif is_new_contact:
        collision_state.walked_into_count += 1


@kernel
def _compute_person_clearance(
    person: PersonState, solids: Solids, x: float, y: float, displacement_x: float, displacement_y: float
) -> float:
    """Return the minimum clearance to the solids of `person` during a step, in which both may have moved."""
    min_clearance_m = MAX_CLEARANCE_M
    if compute_norm(person.x - x, person.y - y) < 2 * MAX_CLEARANCE_M:
        relative_x = displacement_x - person.displacement_x
        relative_y = displacement_y - person.displacement_y
        for index in range(person.first_solid_index, person.first_solid_index + person.solid_count):
            clearance_m = _compute_swept_clearance(solids[index], x, y, relative_x, relative_y)
            min_clearance_m = min(min_clearance_m, clearance_m)
    return min_clearance_m


@kernel
def _compute_swept_clearance(solid: Solid, x: float, y: float, displacement_x: float, displacement_y: float) -> float:
    """Return the base's clearance to `solid` at (x, y) or, if it could have reached 0, its minimum over the step."""
    max_distance_m = solid.bounding_radius + BASE_RADIUS_M + MAX_CLEARANCE_M
    if solid.bottom >= ROBOT_HEIGHT_M or (solid.x - x) ** 2 + (solid.y - y) ** 2 > max_distance_m**2:
        return MAX_CLEARANCE_M
    clearance_m = compute_distance_to_solid(solid, x, y) - BASE_RADIUS_M
    if clearance_m > compute_norm(displacement_x, displacement_y):
        return clearance_m

    # The distance to a convex shape is convex along a line, so a ternary search finds its minimum.
    lower = 0.0
    upper = 1.0
    for _ in range(TERNARY_SEARCH_ITERATIONS):
        first = lower + (upper - lower) / 3
        second = upper - (upper - lower) / 3
        first_distance_m = compute_distance_to_solid(solid, x - first * displacement_x, y - first * displacement_y)
        second_distance_m = compute_distance_to_solid(solid, x - second * displacement_x, y - second * displacement_y)
        if first_distance_m < second_distance_m:
            upper = second
        else:
            lower = first
        clearance_m = min(clearance_m, min(first_distance_m, second_distance_m) - BASE_RADIUS_M)
    return clearance_m
