"""Selects the person whose moving would open the path. Nothing here changes any state.

A person is selected only if no rule rejects them. `ELIGIBILITY_RULES` ask whether they may be touched at all, and
`PATH_RULES` whether that would help. All positions are in the odometry frame.
"""

import math
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from enum import Enum, auto
from functools import cached_property

import numpy as np
from pepper_localmap.planning.global_planner import GlobalPlanner
from pepper_model.jit.record import Array
from pepper_perception.depth.depth_scan import MIN_OBSTACLE_HEIGHT_M, TALL_OBSTACLE_HEIGHT_M
from pepper_perception.people.person_segmentation import OVERHEAD_HEIGHT_M, PersonEstimate

from pepper_unfreeze_bt.blackboard import TickInput
from pepper_unfreeze_bt.blockers.inspection import BlockerInspection
from pepper_unfreeze_bt.blockers.walls import OCCLUDED_WALL_TOLERANCE_M, WALL_BLOCKER_TOLERANCE_M, is_wall
from pepper_unfreeze_bt.geometry import compute_planar_distances

MAX_BLOCKER_DISTANCE_M = 0.9  # from a person's axis to the plan's blocker
NARROWING_MARGIN_M = 0.03  # a person narrows the path if they leave at most this much more than the planner requires
ON_PATH_DISTANCE_M = 0.6
MAX_VISIBLE_OFFSET_M = 1.0  # a second blocker that is farther behind the first cannot be classified
PARTIAL_BLOCKER_PENALTY_M = 0.45  # added to the distance of a person whose moving does not open the path by itself
MIN_CHILD_HEIGHT_M = 0.88  # anything lower may be a hand that was segmented as a head

# The distances from an immovable blocker at which a person is a bystander. If they are nearer, the "blocker" was this
# person, whose limbs were not detected.
MIN_BYSTANDER_DISTANCE_M = 0.45
MAX_BYSTANDER_DISTANCE_M = 1.5

# The distances between two people in a queue.
MIN_QUEUE_SPACING_M = 0.5
MAX_QUEUE_SPACING_M = 1.1


class RejectionReason(Enum):
    """Why a person is not selected."""

    NOT_A_STANDING_ADULT = auto()
    NEAR_IMMOVABLE_BLOCKER = auto()
    FAR_FROM_BLOCKER = auto()
    CLEAR_OF_PATH = auto()
    NOT_THE_BOTTLENECK = auto()
    IMMOVABLE_BLOCKER_REMAINS = auto()


@dataclass(frozen=True)
class SelectionInput:
    """What the rules read.

    Attributes:
        tick_input: The input of this tick.
        inspection: A complete inspection.
        planner: The planner that produced the plan.
        path_odom: The path of the blocked plan. Shape (n, 2).
        blocker_odom: The blocker of that plan. Shape (2,).
        freeze_position_odom: The position of the current freeze. Shape (2,).
        immovable_positions_odom: The children and objects that have blocked the path before.
        obstacle_points_odom: The confirmed points of the local map. Shape (m, 2).
    """

    tick_input: TickInput
    inspection: BlockerInspection
    planner: GlobalPlanner
    path_odom: Array
    blocker_odom: Array
    freeze_position_odom: Array
    immovable_positions_odom: Sequence[Array]
    obstacle_points_odom: Array


@dataclass(frozen=True)
class Candidate:
    """A person, and the measurements that the rules share. Each is computed when first needed."""

    person: PersonEstimate
    scene: SelectionInput

    @cached_property
    def blocker_distance_m(self) -> float:
        """The distance from the person's axis to the plan's blocker."""
        return math.dist(self.person.axis_odom, self.scene.blocker_odom)

    @cached_property
    def path_clearance_m(self) -> float:
        """The smallest distance between the path and the person's points in the local map."""
        points_odom = self.scene.obstacle_points_odom
        person_points_odom = points_odom[self._mask_person(points_odom)]
        return np.linalg.norm(person_points_odom[:, None] - self.scene.path_odom, axis=2).min(initial=math.inf)

    @cached_property
    def required_clearance_m(self) -> float:
        """The clearance that the planner requires next to the person."""
        return self.scene.planner.cost_overrides.get_required_clearance_m(self.person.axis_odom)

    @cached_property
    def next_blocker_odom(self) -> Array | None:
        """What would block the path without the person, or None if it would be open. This runs the planner."""
        observed_odom = self.scene.inspection.points_odom
        # The inspection's points are included, since they show a wall behind the person over their shoulders.
        is_obstacle = (observed_odom[:, 2] > 2 * MIN_OBSTACLE_HEIGHT_M) & (observed_odom[:, 2] < OVERHEAD_HEIGHT_M)
        points_odom = np.vstack([self.scene.obstacle_points_odom, observed_odom[is_obstacle, :2]])
        nearby_indices = np.flatnonzero(self._mask_person(points_odom))
        person_indices = nearby_indices[~is_wall(points_odom[nearby_indices], observed_odom)]
        return self.scene.planner.find_blocker_among(np.delete(points_odom, person_indices, axis=0))

    def _mask_person(self, points_odom: Array) -> Array:
        return compute_planar_distances(points_odom, self.person.axis_odom) < self.person.radius_m


def is_child_or_seated(candidate: Candidate) -> bool:
    """Return whether the person is not a standing adult."""
    return not candidate.person.is_standing_adult


def is_near_immovable_blocker(candidate: Candidate) -> bool:
    """Return whether the person stands next to a child or to an object that blocks or has blocked the path.

    The far side of such a blocker is hidden, so a path may seem to lead past it once the bystander has moved.
    """
    scene = candidate.scene
    inspection = scene.inspection
    children_odom = [
        person.axis_odom
        for person in inspection.persons or ()
        if person.is_below_adult_height and person.is_standing and person.height_m > MIN_CHILD_HEIGHT_M
    ]
    objects_odom = [
        position_odom
        for position_odom in (scene.freeze_position_odom, scene.blocker_odom)
        if inspection.is_object_at(position_odom)
    ]
    return any(
        MIN_BYSTANDER_DISTANCE_M < math.dist(position_odom, candidate.person.axis_odom) < MAX_BYSTANDER_DISTANCE_M
        and not is_wall(position_odom, inspection.points_odom, WALL_BLOCKER_TOLERANCE_M)
        for position_odom in (*scene.immovable_positions_odom, *children_odom, *objects_odom)
    )


def is_far_from_blocker(candidate: Candidate) -> bool:
    """Return whether the person is too far from the plan's blocker to be its cause."""
    return candidate.blocker_distance_m > MAX_BLOCKER_DISTANCE_M


def is_clear_of_path(candidate: Candidate) -> bool:
    """Return whether the person leaves the path enough clearance, with a margin."""
    return candidate.path_clearance_m > candidate.required_clearance_m + NARROWING_MARGIN_M


def is_other_blocker_the_bottleneck(candidate: Candidate) -> bool:
    """Return whether the path could pass the person, and stays blocked without them."""
    return candidate.next_blocker_odom is not None and candidate.path_clearance_m >= candidate.required_clearance_m


def is_next_blocker_immovable(candidate: Candidate) -> bool:
    """Return whether the path stays blocked without the person, by something that is not possibly another adult."""
    blocker_odom = candidate.next_blocker_odom
    if blocker_odom is None:
        return False
    return not (_is_hidden_behind(blocker_odom, candidate) or _is_another_adult(blocker_odom, candidate))


Rule = tuple[RejectionReason, Callable[[Candidate], bool]]

ELIGIBILITY_RULES: tuple[Rule, ...] = (
    (RejectionReason.NOT_A_STANDING_ADULT, is_child_or_seated),
    (RejectionReason.NEAR_IMMOVABLE_BLOCKER, is_near_immovable_blocker),
)
PATH_RULES: tuple[Rule, ...] = (
    (RejectionReason.FAR_FROM_BLOCKER, is_far_from_blocker),
    (RejectionReason.CLEAR_OF_PATH, is_clear_of_path),
    (RejectionReason.NOT_THE_BOTTLENECK, is_other_blocker_the_bottleneck),
    (RejectionReason.IMMOVABLE_BLOCKER_REMAINS, is_next_blocker_immovable),
)


def find_rejection_reason(candidate: Candidate, rules: Iterable[Rule]) -> RejectionReason | None:
    """Return the reason of the first rule that rejects `candidate`, or None if none does."""
    return next((reason for reason, is_rejected in rules if is_rejected(candidate)), None)


def find_eligible_persons(scene: SelectionInput) -> list[PersonEstimate]:
    """Return the people of the inspection whom `ELIGIBILITY_RULES` accept."""
    return [
        person
        for person in scene.inspection.persons or ()
        if find_rejection_reason(Candidate(person, scene), ELIGIBILITY_RULES) is None
    ]


def select_blocking_person(persons: Iterable[PersonEstimate], scene: SelectionInput) -> PersonEstimate | None:
    """Return the nearest of `persons` whom `PATH_RULES` accept, preferring one whose moving alone opens the path."""
    candidates = [Candidate(person, scene) for person in persons]
    accepted = [candidate for candidate in candidates if find_rejection_reason(candidate, PATH_RULES) is None]
    return min(accepted, key=_compute_selection_cost_m).person if accepted else None


def select_person_at(persons: Iterable[PersonEstimate], position_odom: Array) -> PersonEstimate | None:
    """Return the first of `persons` whose radius contains `position_odom`."""
    return next((person for person in persons if math.dist(person.axis_odom, position_odom) < person.radius_m), None)


def find_queue_neighbor(position_odom: Array, unmapped_points_odom: Array, tick_input: TickInput) -> Array | None:
    """Return the position of something tall that stands in front of the person at `position_odom`, as in a queue.

    Args:
        position_odom: The position of the person. Shape (2,).
        unmapped_points_odom: The confirmed points that are not on the map. Shape (n, 3).
        tick_input: The input of this tick, for the robot's position.
    """
    spacings_m = compute_planar_distances(unmapped_points_odom, position_odom)
    ranges_m = compute_planar_distances(unmapped_points_odom, tick_input.odom_pose.xy)
    is_neighbor = (
        (unmapped_points_odom[:, 2] > TALL_OBSTACLE_HEIGHT_M)
        & (spacings_m > MIN_QUEUE_SPACING_M)
        & (spacings_m < MAX_QUEUE_SPACING_M)
        & (ranges_m < tick_input.compute_distance_m(position_odom))
    )
    return np.median(unmapped_points_odom[is_neighbor, :2], axis=0) if is_neighbor.any() else None


def _compute_selection_cost_m(candidate: Candidate) -> float:
    distance_m = candidate.scene.tick_input.compute_distance_m(candidate.person.axis_odom)
    return distance_m if candidate.next_blocker_odom is None else distance_m + PARTIAL_BLOCKER_PENALTY_M


def _is_another_adult(blocker_odom: Array, candidate: Candidate) -> bool:
    """Return whether another adult is there. The top of a column can resemble a head, so a limb is required too."""
    inspection = candidate.scene.inspection
    persons = inspection.persons or []
    return any(
        person is not candidate.person
        and not person.is_below_adult_height
        and math.dist(person.axis_odom, blocker_odom) < person.radius_m
        and any(person.is_owner_of(limb, persons) for limb in inspection.limbs)
        for person in persons
    )


def _is_hidden_behind(blocker_odom: Array, candidate: Candidate) -> bool:
    """Return whether the person is the first blocker, and the next is no wall and too hidden or far to classify."""
    person = candidate.person
    scene = candidate.scene
    is_on_path = compute_planar_distances(scene.path_odom, blocker_odom).min() < ON_PATH_DISTANCE_M
    if candidate.blocker_distance_m >= person.radius_m or not is_on_path:
        return False
    if is_wall(blocker_odom, scene.inspection.points_odom, OCCLUDED_WALL_TOLERANCE_M):
        return False
    line_of_sight = person.axis_odom - scene.tick_input.odom_pose.xy
    axes = np.array([line_of_sight, (-line_of_sight[1], line_of_sight[0])])
    behind_m, lateral_m = axes @ (blocker_odom - person.axis_odom) / np.linalg.norm(line_of_sight)
    is_occluded = abs(lateral_m) < person.radius_m
    return bool(behind_m > 0.0 and (is_occluded or math.hypot(behind_m, lateral_m) > MAX_VISIBLE_OFFSET_M))
