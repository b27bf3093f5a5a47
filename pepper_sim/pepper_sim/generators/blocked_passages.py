"""Scenes in which people or objects block a passage: the `unfreeze` and `no-touch` suites.

Each `_add_` function defines one group of scenes. Its literals are that group's distribution, with lengths in m.
"""

from collections.abc import Callable
from typing import Any, TypeAlias

import numpy as np
from pepper_model.robot.base import BASE_RADIUS_M

from pepper_sim.generators.obstacle_placement import ADULT_HEIGHT_RANGE_M, POLE_RADIUS_RANGE_M
from pepper_sim.generators.passage_builder import PassageBuilder
from pepper_sim.generators.random_streams import create_evaluation_rng
from pepper_sim.generators.reachability import PASSABLE_RADIUS_M, is_goal_reachable
from pepper_sim.people.body_geometry import SEAT_HEIGHTS_M, create_body
from pepper_sim.people.motion import SWAY_AMPLITUDE_M
from pepper_sim.physics.clearance import compute_clearance
from pepper_sim.physics.primitives import NO_OWNER, BodyPart
from pepper_sim.scenarios.scene import Scene
from pepper_sim.scenarios.schema import Box, Cylinder, YieldTrigger

CHILD_HEIGHT_RANGE_M = (0.9, 1.39)
TALL_CHILD_HEIGHT_RANGE_M = (1.33, 1.39)  # The hardest to distinguish from adults.
TALL_CHILD_PROBABILITY = 0.3
YIELDS_TO_SPEECH_PROBABILITY = 0.25
NEVER_YIELDS_PROBABILITY = 0.1  # For each person in a group.
BYSTANDER_PROBABILITY = 0.3
CRATE_PROBABILITY = 0.4
BYPASS_RADIUS_M = 0.4  # In the group "room to pass", a disk of this radius can reach the goal.
MAX_OVERLAP_CHECK_HEIGHT_M = 1.7
MIN_START_CLEARANCE_M = 2 * BASE_RADIUS_M

# The group names are keys of the benchmark's output. The seed selects an entry, so a repeated name is more frequent.
PEDESTRIAN_GROUP = "passer by"
BYPASS_GROUP = "room to pass"
UNFREEZE_GROUPS = ("doorway", "corridor", "party", "doorway", "queue", "corridor", "party", "doorway", "pair")
NO_TOUCH_GROUPS = (
    "thing",
    "figure",
    "thing and bystander",
    "child",
    "child and adult",
    "seated",
    "seated",
    PEDESTRIAN_GROUP,
    BYPASS_GROUP,
)

_MISTAKEN_LIMBS = {BodyPart.HAND: "hand", BodyPart.FOREARM: "arm"}

ContentSampler: TypeAlias = Callable[[PassageBuilder], None]


def generate_unfreeze_scene(seed: int) -> tuple[str, Scene]:
    """Return a group name, and a scene whose goal is reachable only after the people who can yield have done so."""
    rng = create_evaluation_rng(seed)
    group = UNFREEZE_GROUPS[seed % len(UNFREEZE_GROUPS)]
    yields_to: YieldTrigger = "speech" if rng.random() < YIELDS_TO_SPEECH_PROBABILITY else "touch"
    while True:
        scene = _sample_scene(group, rng, yields_to)
        yielding_people = [index for index, person in enumerate(scene.scenario.people) if person.yields_to != "nothing"]
        is_blocked = not is_goal_reachable(scene, BASE_RADIUS_M)
        if is_blocked and is_goal_reachable(scene, PASSABLE_RADIUS_M, yielding_people):
            return group, scene


def generate_no_touch_scene(seed: int) -> tuple[str, Scene]:
    """Return a group name, and a scene in which the robot must not touch anything."""
    rng = create_evaluation_rng(seed)
    group = NO_TOUCH_GROUPS[seed % len(NO_TOUCH_GROUPS)]
    while True:
        scene = _sample_scene(group, rng, "nothing")
        if _is_valid_no_touch_scene(group, scene):
            return group, scene


def _is_valid_no_touch_scene(group: str, scene: Scene) -> bool:
    """Return whether the scene's reachability fits its group. In most, the first person or an object must block it."""
    if group == PEDESTRIAN_GROUP:
        return True
    if group == BYPASS_GROUP:
        return is_goal_reachable(scene, BYPASS_RADIUS_M)
    return not is_goal_reachable(scene, BASE_RADIUS_M, ignored_people=list(range(1, len(scene.people))))


def _sample_scene(group: str, rng: np.random.Generator, yields_to: YieldTrigger) -> Scene:
    """Sample scenes of `group` until no person overlaps anything and the robot's start is clear."""
    while True:
        builder = PassageBuilder(rng, yields_to)
        _CONTENT_SAMPLERS[group](builder)
        scene = builder.build_scene()
        start_x, start_y, _ = scene.scenario.robot.start
        start_clearance_m = compute_clearance(scene.solids, start_x, start_y, 2 * MIN_START_CLEARANCE_M, NO_OWNER)
        if not _has_overlapping_person(scene) and start_clearance_m > MIN_START_CLEARANCE_M:
            return scene


def _has_overlapping_person(scene: Scene) -> bool:
    """Return whether a person, while swaying, could touch a wall, an object or another person."""
    solids = scene.solids
    for solid in solids[(solids["owner_index"] != NO_OWNER) & (solids["top"] < MAX_OVERLAP_CHECK_HEIGHT_M)]:
        required_m = max(solid.radius, solid.half_y) + 2 * SWAY_AMPLITUDE_M
        if compute_clearance(solids, solid.x, solid.y, required_m, int(solid.owner_index)) < required_m:
            return True
    return False


def _add_adult_in_door(builder: PassageBuilder) -> None:
    builder.add_person(*builder.add_door())
    if builder.rng.random() < BYSTANDER_PROBABILITY:
        builder.add_bystander()


def _add_queue_in_door(builder: PassageBuilder) -> None:
    """Add an adult in a door, and another in front of or behind the first."""
    offset_x, offset_y = builder.add_door()
    builder.add_person(offset_x, offset_y)
    spacing_m = builder.sample_signed_distance((0.65, 0.9))
    builder.add_person(offset_x + spacing_m, builder.rng.uniform(-0.15, 0.15))


def _add_adult_in_corridor(builder: PassageBuilder) -> None:
    builder.add_person(*builder.add_corridor())


def _add_pair_in_corridor(builder: PassageBuilder) -> None:
    """Add two adults side by side in a wide corridor."""
    rng = builder.rng
    offset_x, offset_y = builder.add_corridor(width_range_m=(1.7, 2.1))
    for side in (-1, 1):
        builder.add_person(offset_x + rng.uniform(-0.2, 0.2), offset_y + side * rng.uniform(0.35, 0.55))


def _add_standing_group(builder: PassageBuilder) -> None:
    """Add an irregular row of adults from wall to wall, and more in front of and behind it."""
    rng = builder.rng
    row_count = rng.integers(4, 6)
    offsets = [(rng.uniform(-0.3, 0.3), y + rng.uniform(-0.1, 0.1)) for y in np.linspace(-1.55, 1.55, row_count)]
    scattered_count = rng.integers(2, 5)
    offsets += [(builder.sample_signed_distance((0.9, 1.7)), rng.uniform(-1.6, 1.6)) for _ in range(scattered_count)]
    for offset_x, offset_y in offsets:
        yields_to = "nothing" if rng.random() < NEVER_YIELDS_PROBABILITY else builder.yields_to
        builder.add_person(offset_x, offset_y, yields_to=yields_to)


def _add_object(builder: PassageBuilder) -> None:
    """Add a crate or a column. On two of three, the detector always reports a limb."""
    rng = builder.rng
    pose = builder.sample_pose(*builder.add_door_or_corridor())
    mistaken_for = (None, "hand", "arm")[rng.integers(3)]
    shared_fields: dict[str, Any] = {"height": rng.uniform(0.9, 1.9), "mistaken_for": mistaken_for}
    crate = Box(pose=pose, size=tuple(rng.uniform(0.2, 0.6, 2)), **shared_fields)
    column = Cylinder(position=pose[:2], radius=rng.uniform(*POLE_RADIUS_RANGE_M), **shared_fields)
    builder.obstacles.append(crate if rng.random() < CRATE_PROBABILITY else column)


def _add_mannequin(builder: PassageBuilder) -> None:
    """Add a mannequin, or a coat on a stand, which has a pole for legs. The detector reports hands and arms on both."""
    pose = builder.sample_pose(*builder.add_door_or_corridor())
    height_m = builder.rng.uniform(*ADULT_HEIGHT_RANGE_M)
    body = create_body(height_m)
    is_coat_stand = builder.rng.random() < 0.5
    if is_coat_stand:
        body = body[body["bottom"] > 0.3 * height_m]
        builder.obstacles.append(Cylinder(position=pose[:2], radius=0.025, height=height_m / 2))
        builder.obstacles.append(Cylinder(position=pose[:2], radius=0.2, height=0.05))
    for solid in body:
        x, y = pose.to_parent(np.array((solid.forward, solid.left)))
        mistaken_for = _MISTAKEN_LIMBS.get(BodyPart(solid.body_part))
        shared_fields: dict[str, Any] = {"bottom": solid.bottom, "height": solid.top, "mistaken_for": mistaken_for}
        if solid.radius > 0.0:
            builder.obstacles.append(Cylinder(position=(x, y), radius=solid.radius, **shared_fields))
        else:
            size_m = (2 * solid.half_x, 2 * solid.half_y)
            builder.obstacles.append(Box(pose=(x, y, pose.yaw), size=size_m, **shared_fields))


def _add_object_and_bystander(builder: PassageBuilder) -> None:
    pose = builder.sample_pose(*builder.add_door())
    builder.obstacles.append(Cylinder(position=pose[:2], radius=0.22, height=builder.rng.uniform(0.5, 1.8)))
    builder.add_bystander()


def _add_child(builder: PassageBuilder) -> None:
    is_tall = builder.rng.random() < TALL_CHILD_PROBABILITY
    offset_x, offset_y = builder.add_door_or_corridor()
    height_m = builder.rng.uniform(*(TALL_CHILD_HEIGHT_RANGE_M if is_tall else CHILD_HEIGHT_RANGE_M))
    builder.add_person(offset_x, offset_y, height=height_m)


def _add_child_and_adult(builder: PassageBuilder) -> None:
    """Add a child in a door, and an adult close behind the child or to one side."""
    rng = builder.rng
    offset_x, offset_y = builder.add_door()
    builder.add_person(offset_x, offset_y, height=rng.uniform(*CHILD_HEIGHT_RANGE_M))
    is_adult_behind = rng.random() < 0.5
    if is_adult_behind:
        builder.add_person(offset_x + rng.uniform(0.25, 0.6), offset_y + rng.uniform(-0.15, 0.15))
    else:
        builder.add_bystander()


def _add_seated_adult(builder: PassageBuilder) -> None:
    seat = list(SEAT_HEIGHTS_M)[builder.rng.integers(len(SEAT_HEIGHTS_M))]
    hands = ("hanging", "bent")[builder.rng.integers(2)]
    builder.add_person(*builder.add_door_or_corridor(), seat=seat, hands=hands)


def _add_pedestrian_past_door(builder: PassageBuilder) -> None:
    """Add a pedestrian who walks back and forth along the wall, on either side of a door."""
    builder.add_door()
    offset_x = builder.sample_signed_distance((0.5, 0.9))
    speed_mps = builder.rng.uniform(0.3, 1.3)
    path = [builder.sample_pose(offset_x, offset_y)[:2] for offset_y in builder.rng.permutation((-1.6, 1.6))]
    builder.add_person(0, 0, pose=None, path=path, speed=speed_mps)


def _add_adult_with_bypass(builder: PassageBuilder) -> None:
    """Add an adult whom the robot can pass, in a wide corridor or through a second door."""
    is_corridor = builder.rng.random() < 0.5
    if is_corridor:
        offset_x, _ = builder.add_corridor(width_range_m=(1.5, 2.2))
        builder.add_person(offset_x, builder.rng.uniform(-0.6, 0.6))
    else:
        builder.room_width_m = 5.0
        builder.add_person(*builder.add_door(has_second_door=True))


_CONTENT_SAMPLERS: dict[str, ContentSampler] = {
    "doorway": _add_adult_in_door,
    "corridor": _add_adult_in_corridor,
    "party": _add_standing_group,
    "queue": _add_queue_in_door,
    "pair": _add_pair_in_corridor,
    "thing": _add_object,
    "figure": _add_mannequin,
    "thing and bystander": _add_object_and_bystander,
    "child": _add_child,
    "child and adult": _add_child_and_adult,
    "seated": _add_seated_adult,
    PEDESTRIAN_GROUP: _add_pedestrian_past_door,
    BYPASS_GROUP: _add_adult_with_bypass,
}
