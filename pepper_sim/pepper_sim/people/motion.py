"""The motion of simulated people: postural sway, fidgeting hands, walking along waypoints and avoiding the robot."""

import math
from typing import TypeAlias

from pepper_model.geometry.se2 import Pose, PoseRecord, clamp, compute_norm, rotate_vector, wrap_angle
from pepper_model.jit.kernel import kernel
from pepper_model.jit.record import Array, Record, RecordArray, array_field
from pepper_model.robot.base import PERIOD_S

from pepper_sim.physics.clearance import compute_clearance
from pepper_sim.physics.primitives import Solids

MAX_WAYPOINTS = 64
BODY_RADIUS_M = 0.3

SWAY_AMPLITUDE_M = 0.02
SWAY_FREQUENCY_RADPS = 1.3
SWAY_AXIS_ROTATION_RADPS = 0.11

FIDGET_TRANSITION_S = 1.0  # A hand moves to a new position in this time, and rests there until the next interval.
MEAN_FIDGET_INTERVAL_S = 3.75
FIDGET_INTERVAL_SPREAD_S = 1.25

STRIDE_LENGTH_M = 1.3  # Two steps.
MAX_TURN_SPEED_RADPS = 4.0

# Avoidance of the robot by aware people.
PERSONAL_SPACE_M = 0.9  # From the robot's center.
AVOIDANCE_RANGE_M = 3 * PERSONAL_SPACE_M
AVOIDANCE_LOOKAHEAD_M = 1.0
AVOIDANCE_HEADING_COUNT = 13  # Straight ahead, and six to each side.
AVOIDANCE_HEADING_STEP_RAD = 0.3
OCCUPIED_WAYPOINT_RADIUS_M = PERSONAL_SPACE_M + 0.1  # A waypoint this close to the robot cannot be reached...
WAYPOINT_SKIP_DISTANCE_M = 1.5 * PERSONAL_SPACE_M  # ...and is skipped from this distance.
MIN_PROGRESS_COSINE = 0.5  # A detour of more than 60 degrees counts as being blocked.
BLOCKED_TIMEOUT_S = 1.5
BLOCKED_TIME_DECAY_S = PERIOD_S / 4  # Per unblocked step.


class PersonState(Record):
    """One simulated person. Positions are in m, in the map frame."""

    pose: PoseRecord  # Without sway.
    x: float  # With sway.
    y: float
    displacement_x: float  # In the last step.
    displacement_y: float
    first_solid_index: int
    solid_count: int
    sway_amplitude_m: float
    sway_phase_rad: float  # Also the seed of the fidgeting.
    fidget_amplitude_m: float
    stride_phase_rad: float
    speed_mps: float
    is_aware: bool  # Avoids the robot.
    is_patrolling: bool  # Walks the waypoints back and forth, facing forward. Otherwise sidesteps along them once.
    is_touching_robot: bool
    grace_period_end_s: float  # Contacts with the base are ignored until this time.
    start_time_s: float
    blocked_time_s: float
    waypoint_count: int
    reached_waypoint_count: int
    waypoints: Array = array_field("f8", (MAX_WAYPOINTS, 2))


People: TypeAlias = RecordArray[PersonState]


def get_body_solids(person: PersonState, solids: Solids) -> Solids:
    """Return a view of the entries of `solids` that belong to `person`."""
    return solids[person.first_solid_index : person.first_solid_index + person.solid_count]


def assign_waypoints(person: PersonState, waypoints: Array, speed_mps: float, start_time_s: float) -> None:
    """Make `person` walk along `waypoints`, shape (n, 2), of which the first is the current position."""
    person.waypoints[: len(waypoints)] = waypoints
    person.waypoint_count = len(waypoints)
    person.reached_waypoint_count = 1
    person.speed_mps = speed_mps
    person.start_time_s = start_time_s


@kernel
def is_following_waypoints(person: PersonState) -> bool:
    """Return whether `person` has a waypoint left to walk to."""
    return person.is_patrolling or person.reached_waypoint_count < person.waypoint_count


@kernel
def step_person(people: People, person_index: int, solids: Solids, robot_pose: Pose, time_s: float) -> None:
    """Advance one person, and the solids of that person's body, by one control period that ends at `time_s`."""
    person = people[person_index]
    step_length_m = 0.0
    if is_following_waypoints(person) and time_s >= person.start_time_s:
        step_length_m = _step_toward_waypoint(person, person_index, solids, robot_pose)
    person.stride_phase_rad += math.tau * step_length_m / STRIDE_LENGTH_M
    is_striding = step_length_m > 0.0 and person.is_patrolling
    update_body_solids(person, solids, time_s, math.sin(person.stride_phase_rad) if is_striding else 0.0)


@kernel
def update_body_solids(person: PersonState, solids: Solids, time_s: float, swing_fraction: float) -> None:
    """Apply sway to the person's position, and move the body's solids there.

    Args:
        person: Its `x`, `y` and displacement are updated.
        solids: All solids of the world. Those of `person` are updated.
        time_s: Determines the sway and the fidgeting.
        swing_fraction: The position of the limbs in the stride, from -1 to 1.
    """
    sway_m = person.sway_amplitude_m * math.sin(SWAY_FREQUENCY_RADPS * time_s + person.sway_phase_rad)
    sway_direction_rad = SWAY_AXIS_ROTATION_RADPS * time_s + 3.0 * person.sway_phase_rad
    x = person.pose.x + sway_m * math.cos(sway_direction_rad)
    y = person.pose.y + sway_m * math.sin(sway_direction_rad)
    person.displacement_x = x - person.x
    person.displacement_y = y - person.y
    person.x = x
    person.y = y

    cos = math.cos(person.pose.yaw)
    sin = math.sin(person.pose.yaw)
    for index in range(person.first_solid_index, person.first_solid_index + person.solid_count):
        solid = solids[index]
        forward_m = solid.forward + swing_fraction * solid.swing
        left_m = solid.left
        fidget_m = person.fidget_amplitude_m * solid.fidget_gain
        if fidget_m > 0.0:
            side = math.copysign(1.0, left_m)
            forward_fraction, outward_fraction = _compute_fidget_offset(time_s, person.sway_phase_rad + side)
            forward_m += fidget_m * forward_fraction
            left_m += fidget_m * outward_fraction * side
        offset_x, offset_y = rotate_vector(forward_m, left_m, cos, sin)
        solid.x = x + offset_x
        solid.y = y + offset_y
        solid.cos = cos
        solid.sin = sin


@kernel
def _compute_fidget_offset(time_s: float, seed: float) -> tuple[float, float]:
    """Return a hand's forward offset, from -1 to 1, and its outward offset, from 0 to 0.5.

    The offset moves to a new pseudo-random value every 2.5 to 5 s. The sines are hash functions of the interval's
    index and of `seed`, so the motion needs no state and no random draws.
    """
    interval_s = MEAN_FIDGET_INTERVAL_S + FIDGET_INTERVAL_SPREAD_S * math.sin(7.0 * seed)
    elapsed_intervals = time_s / interval_s + seed
    interval_fraction = elapsed_intervals % 1.0
    interval_index = elapsed_intervals - interval_fraction
    progress = min(interval_fraction * interval_s / FIDGET_TRANSITION_S, 1.0)
    weight = progress * progress * (3.0 - 2.0 * progress)  # Smoothstep.
    new_forward, new_outward = _compute_fidget_target(interval_index, seed)
    old_forward, old_outward = _compute_fidget_target(interval_index - 1.0, seed)
    forward = weight * new_forward + (1.0 - weight) * old_forward
    outward = weight * new_outward + (1.0 - weight) * old_outward
    return forward, (outward + 1.0) / 4


@kernel
def _compute_fidget_target(interval_index: float, seed: float) -> tuple[float, float]:
    """Return two pseudo-random values from -1 to 1."""
    return math.sin(interval_index * interval_index + 11.0 * seed), math.sin(2.3 * interval_index + 5.0 * seed)


@kernel
def _step_toward_waypoint(person: PersonState, person_index: int, solids: Solids, robot_pose: Pose) -> float:
    """Move `person` for one control period toward the next waypoint, and return the distance in m."""
    last_index = person.waypoint_count - 1
    waypoint_index = last_index - abs(person.reached_waypoint_count % (2 * last_index) - last_index)  # Triangle wave.
    goal_x = person.waypoints[waypoint_index, 0]
    goal_y = person.waypoints[waypoint_index, 1]
    remaining_m = compute_norm(goal_x - person.pose.x, goal_y - person.pose.y)
    step_length_m = min(person.speed_mps * PERIOD_S, remaining_m)
    heading_rad = math.atan2(goal_y - person.pose.y, goal_x - person.pose.x)

    is_goal_occupied = compute_norm(goal_x - robot_pose.x, goal_y - robot_pose.y) < OCCUPIED_WAYPOINT_RADIUS_M
    if person.is_patrolling and person.is_aware and is_goal_occupied and remaining_m < WAYPOINT_SKIP_DISTANCE_M:
        person.reached_waypoint_count += 1
        return 0.0
    if remaining_m <= step_length_m:
        person.reached_waypoint_count += 1

    if person.is_aware:
        avoidance_rad = _find_avoidance_heading(person, person_index, solids, robot_pose, heading_rad, step_length_m)
        has_no_heading = math.isnan(avoidance_rad)
        is_blocked = has_no_heading or math.cos(avoidance_rad - heading_rad) < MIN_PROGRESS_COSINE
        _update_blocked_state(
            person, is_blocked, has_no_heading and _is_robot_ahead(person, robot_pose, goal_x, goal_y)
        )
        if has_no_heading:
            return 0.0
        heading_rad = avoidance_rad

    person.pose.x += step_length_m * math.cos(heading_rad)
    person.pose.y += step_length_m * math.sin(heading_rad)
    if person.is_patrolling:
        max_turn_rad = MAX_TURN_SPEED_RADPS * PERIOD_S
        person.pose.yaw += clamp(wrap_angle(heading_rad - person.pose.yaw), -max_turn_rad, max_turn_rad)
    return step_length_m


@kernel
def _update_blocked_state(person: PersonState, is_blocked: bool, is_impassable: bool) -> None:
    """Update `blocked_time_s`. A patrolling person turns back after a timeout, or at once if `is_impassable`."""
    person.blocked_time_s = max(person.blocked_time_s + (PERIOD_S if is_blocked else -BLOCKED_TIME_DECAY_S), 0.0)
    if person.is_patrolling and (is_impassable or person.blocked_time_s > BLOCKED_TIMEOUT_S):
        round_trip_count = 2 * (person.waypoint_count - 1)
        person.reached_waypoint_count = round_trip_count + 1 - person.reached_waypoint_count % round_trip_count
        person.blocked_time_s = 0.0


@kernel
def _is_robot_ahead(person: PersonState, robot_pose: Pose, goal_x: float, goal_y: float) -> bool:
    """Return whether the robot is within 90 degrees of the direction from `person` to the goal."""
    x = person.pose.x
    y = person.pose.y
    return (goal_x - x) * (robot_pose.x - x) + (goal_y - y) * (robot_pose.y - y) > 0


@kernel
def _find_avoidance_heading(
    person: PersonState, person_index: int, solids: Solids, robot_pose: Pose, heading_rad: float, step_length_m: float
) -> float:
    """Return the heading nearest to `heading_rad` that avoids the robot and other solids, or NaN if there is none."""
    x = person.pose.x
    y = person.pose.y
    robot_distance_m = compute_norm(robot_pose.x - x, robot_pose.y - y)
    if robot_distance_m > AVOIDANCE_RANGE_M:
        return heading_rad
    lookahead_m = AVOIDANCE_LOOKAHEAD_M if person.is_patrolling else step_length_m
    clearance_m = compute_clearance(solids, x, y, BODY_RADIUS_M, person_index)
    for candidate in range(AVOIDANCE_HEADING_COUNT):
        side = 1.0 if candidate % 2 == 0 else -1.0
        candidate_rad = heading_rad + AVOIDANCE_HEADING_STEP_RAD * ((candidate + 1) // 2) * side
        cos = math.cos(candidate_rad)
        sin = math.sin(candidate_rad)
        closest_m = clamp((robot_pose.x - x) * cos + (robot_pose.y - y) * sin, 0.0, lookahead_m)
        passing_distance_m = compute_norm(x + closest_m * cos - robot_pose.x, y + closest_m * sin - robot_pose.y)
        if passing_distance_m < min(PERSONAL_SPACE_M, robot_distance_m) - 1e-9:
            continue
        if candidate == 0:
            return candidate_rad
        next_x = x + step_length_m * cos
        next_y = y + step_length_m * sin
        if compute_clearance(solids, next_x, next_y, BODY_RADIUS_M, person_index) >= clearance_m:
            return candidate_rad
    return math.nan
