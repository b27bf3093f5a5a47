import numpy as np
import pytest
from pepper_model.geometry.se2 import Pose
from pepper_model.robot.base import BASE_RADIUS_M
from pepper_sim.physics.parameters import LINK_PRESETS
from pepper_sim.sensors.evidence import PathSample, find_contact_evidence
from pepper_sim.simulator import Simulator
from support.scenes import create_room_scene

CONTACT_X_M = 4.0 - BASE_RADIUS_M  # Every obstacle's near face is at x = 4.
PANEL = {"type": "box", "pose": (4.01, 3, 0), "size": (0.02, 1.0), "height": 1.0}


def find_evidence(obstacles, start_x=1.0, speed_mps=0.5, yaw=0.0, parameters=LINK_PRESETS["nominal"]):
    """Return the evidence on a straight path along y = 3 that ends at the obstacle."""
    simulator = Simulator(create_room_scene(obstacles=obstacles), 0, parameters)
    path = [PathSample(Pose(x, 3.0, yaw), speed_mps) for x in np.linspace(start_x, CONTACT_X_M, 55)]
    return set(find_contact_evidence(simulator, path))


@pytest.mark.parametrize(
    ("obstacle", "expected_sources"),
    [
        (PANEL, {"laser", "sonar", "depth"}),
        (PANEL | {"surface": "glass"}, {"sonar"}),
        (PANEL | {"surface": "glass", "bottom": 0.5}, set()),
        (PANEL | {"surface": "glass", "height": 0.1}, set()),
        (PANEL | {"surface": "black", "bottom": 0.95}, {"depth"}),
        ({"type": "cylinder", "position": (4.1, 3), "radius": 0.1, "height": 0.03}, {"depth"}),
        ({"type": "cylinder", "position": (4.002, 3), "radius": 0.002, "height": 0.01}, set()),
        ({"type": "drop", "pose": (4.5, 3, 0), "size": (1, 1), "depth": 0.05}, {"depth"}),
        ({"type": "table", "pose": (4.5, 3, 0), "size": (1, 1), "surface": "glass"}, {"sonar"}),
    ],
)
def test_find_contact_evidence_lists_the_sensors_that_detect_the_object(obstacle, expected_sources):
    assert find_evidence([obstacle]) == expected_sources


@pytest.mark.parametrize(("speed_mps", "has_evidence"), [(0.5, False), (0.2, True)])
def test_find_contact_evidence_counts_only_poses_beyond_the_braking_distance(speed_mps, has_evidence):
    assert bool(find_evidence([PANEL], CONTACT_X_M - 0.4, speed_mps)) == has_evidence


def test_find_contact_evidence_sideways_motion_uses_the_head_but_not_the_sonar():
    narrow_panel = PANEL | {"size": (0.02, 0.2), "bottom": 0.1}
    assert find_evidence([narrow_panel], yaw=np.pi / 2) == {"depth"}


def test_find_contact_evidence_occluded_object_has_none():
    occluder = {"type": "box", "pose": (3.0, 3, 0), "size": (0.02, 6), "height": 2.5}
    simulator = Simulator(create_room_scene(obstacles=[PANEL, occluder]), 0, LINK_PRESETS["nominal"])
    path = [PathSample(Pose(x, 3.0, 0.0), 0.5) for x in (1.5, 2.0, 2.5, CONTACT_X_M)]
    assert find_contact_evidence(simulator, path) == ()


@pytest.mark.parametrize("conditions", LINK_PRESETS)
@pytest.mark.parametrize(("radius_m", "expected_sources"), [(0.002, set()), (0.3, {"depth"})])
def test_find_contact_evidence_depth_noise_is_not_evidence(conditions, radius_m, expected_sources):
    cylinder = {"type": "cylinder", "position": (4 + radius_m, 3), "radius": radius_m, "bottom": 0.5}
    obstacle = cylinder | {"height": 0.5 + radius_m}
    assert find_evidence([obstacle], parameters=LINK_PRESETS[conditions]) == expected_sources
