import math

import pytest
from pepper_unfreeze_bt.control.path_follower import PathFollower
from support.behavior_trees import TreeHarness, create_plan, create_view

NARROW_GAP = create_view([(0.5, 0.35), (0.5, -0.35)])
WIDE_GAP = create_view([(0.5, 0.45), (0.5, -0.45)])
MAX_NARROW_PASSAGE_SPEED_MPS = 0.15


def run_follower(steps, standoff_distance_m=math.inf, **options):
    """Run one tick per (view, time since progress), and return the last request."""
    harness = TreeHarness()
    harness.set_plan(create_plan())
    follower = PathFollower(harness.tick, harness.head, harness.controller, harness.config.path_follower, **options)
    for view, time_since_progress_s in steps:
        harness.start_tick(view=view)
        follower.request_motion(harness.path.tracked_path, 5.0, standoff_distance_m, time_since_progress_s)
    return harness.request


@pytest.mark.parametrize(
    ("steps", "is_in_narrow_passage"),
    [
        ([(NARROW_GAP, 2.4)], False),
        ([(NARROW_GAP, 2.6)], True),
        ([(WIDE_GAP, 2.6)], False),
        ([(NARROW_GAP, 2.6), (NARROW_GAP, 0.0)], True),
        ([(NARROW_GAP, 2.6), (WIDE_GAP, 0.0), (NARROW_GAP, 0.0)], False),
    ],
)
def test_path_follower_uses_narrow_passage_controller_from_delay_until_gap_ends(steps, is_in_narrow_passage):
    request = run_follower(steps)
    assert (request.velocity.vx < MAX_NARROW_PASSAGE_SPEED_MPS) == is_in_narrow_passage
    assert request.is_forward_only != is_in_narrow_passage


def test_path_follower_disabled_narrow_passage_controller_is_never_used():
    request = run_follower([(NARROW_GAP, 5.0)], uses_narrow_passage_controller=False)
    assert request.velocity.vx > MAX_NARROW_PASSAGE_SPEED_MPS


def test_path_follower_at_standoff_point_limits_speed_to_zero():
    assert run_follower([(WIDE_GAP, 0.0)], standoff_distance_m=0.0).max_speed_mps == 0.0
