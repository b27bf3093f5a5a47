import numpy as np
import pytest
from pepper_localmap.planning.config import PlannerConfig
from pepper_localmap.planning.path_tracker import resample_path
from pepper_localmap.planning.replan_hysteresis import ReplanHysteresis, find_abandoned_gap
from pepper_localmap.static_map import MapAlignment
from pepper_model.geometry.se2 import IDENTITY_POSE
from support.map_fixtures import create_local_map

ALIGNMENT = MapAlignment(IDENTITY_POSE, IDENTITY_POSE)
PREVIOUS_PATH = resample_path(np.array([(0.0, 0.0), (5.0, 0.0)]))
DETOUR = resample_path(np.array([(0.0, 0.0), (0.0, 3.0), (5.0, 3.0), (5.0, 0.0)]))


def create_blocked_map(is_moving, traffic_age_s):
    local_map = create_local_map([(1.5, 0.0)], is_moving=is_moving)
    local_map.tracker.last_traffic_time_s = -traffic_age_s
    return local_map


@pytest.mark.parametrize(
    ("new_path", "is_moving", "traffic_age_s", "expected"),
    [
        (DETOUR, True, 1.0, True),
        (DETOUR, False, 1.0, False),
        (DETOUR, True, 20.0, False),
        (PREVIOUS_PATH, True, 1.0, False),
    ],
    ids=["pedestrian", "static obstacle", "no recent traffic", "same path"],
)
def test_replan_hysteresis_holds_only_for_detour_around_pedestrian(new_path, is_moving, traffic_age_s, expected):
    hysteresis = ReplanHysteresis(PlannerConfig())
    hysteresis.update(new_path, PREVIOUS_PATH, create_blocked_map(is_moving, traffic_age_s), ALIGNMENT)
    assert hysteresis.is_holding == expected


def test_replan_hysteresis_releases_after_max_hold_count():
    hysteresis = ReplanHysteresis(PlannerConfig(max_hold_count=2))
    decisions = []
    for _ in range(3):
        hysteresis.update(DETOUR, PREVIOUS_PATH, create_blocked_map(True, 1.0), ALIGNMENT)
        decisions.append(hysteresis.is_holding)
    assert decisions == [True, True, False]


def test_find_abandoned_gap_long_detour_returns_narrowest_waypoint():
    assert find_abandoned_gap(DETOUR, PREVIOUS_PATH, np.array([(1.5, 0.2)])) == pytest.approx((1.5, 0.0))


@pytest.mark.parametrize(("new_path", "obstacle"), [(PREVIOUS_PATH, (1.5, 0.2)), (DETOUR, (4.0, 0.0))])
def test_find_abandoned_gap_no_detour_or_distant_gap_returns_none(new_path, obstacle):
    assert find_abandoned_gap(new_path, PREVIOUS_PATH, np.array([obstacle])) is None
