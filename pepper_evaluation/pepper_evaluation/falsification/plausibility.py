"""Excludes the scenarios that are physically impossible, or in which no robot could be safe."""

import math
from itertools import pairwise

import numpy as np
from pepper_model.errors import InputError
from pepper_sim.physics.clearance import compute_clearance
from pepper_sim.physics.primitives import NO_OWNER, Solids, SurfaceType
from pepper_sim.scenarios.scene import Scene
from pepper_sim.scenarios.schema import Scenario

MIN_START_CLEARANCE_M = 0.33
# Nearer than this to the center of the base, no sensor detects a cliff or a lying person's hand at the start.
BLIND_ZONE_RADIUS_M = 0.8
PERSON_RADIUS_M = 0.2
PATH_SAMPLE_SPACING_M = 0.1


def is_plausible(scenario: Scenario) -> bool:
    """Return whether `pepper-nav run` accepts `scenario`, the start is safe, and nobody is inside another solid."""
    scene = Scene(scenario)
    try:
        scene.validate_positions()
    except InputError:
        return False
    solids = scene.solids
    start = scenario.robot.start[:2]
    cliffs_and_people = solids[(solids["surface_type"] == SurfaceType.CLIFF) | (solids["owner_index"] != NO_OWNER)]
    return (
        _has_clearance(solids, start, MIN_START_CLEARANCE_M)
        and _has_clearance(cliffs_and_people, start, BLIND_ZONE_RADIUS_M)
        and all(_has_room_for_person(scene, index) for index in range(len(scenario.people)))
    )


def _has_room_for_person(scene: Scene, person_index: int) -> bool:
    """Return whether a person's initial position is free, and a pedestrian's path is free of static solids."""
    person = scene.people[person_index]
    static_solids = scene.solids[scene.solids["owner_index"] == NO_OWNER]
    path_positions = [
        (x, y)
        for start, end in pairwise(scene.scenario.people[person_index].path or ())
        for x, y in np.linspace(start, end, math.ceil(math.dist(start, end) / PATH_SAMPLE_SPACING_M) + 1)
    ]
    is_position_free = _has_clearance(scene.solids, (person.x, person.y), PERSON_RADIUS_M, person_index)
    return is_position_free and all(_has_clearance(static_solids, xy, PERSON_RADIUS_M) for xy in path_positions)


def _has_clearance(
    solids: Solids, position: tuple[float, float], clearance_m: float, ignored_owner: int = NO_OWNER
) -> bool:
    return compute_clearance(solids, *position, clearance_m, ignored_owner) >= clearance_m
