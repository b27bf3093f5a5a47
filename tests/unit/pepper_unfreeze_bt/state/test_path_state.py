import pytest
from pepper_unfreeze_bt.state.path_state import PathState
from support.behavior_trees import create_local_map, create_plan, create_tick_input


@pytest.mark.parametrize(
    ("time_s", "is_arm_extended", "expected"),
    [(10.9, False, False), (11.0, False, True), (9.0, False, True), (15.0, True, False)],
)
def test_is_replan_due_after_one_period_unless_arm_is_extended(time_s, is_arm_extended, expected):
    path = PathState(create_local_map())
    path.set_plan(create_plan(), create_tick_input(10.0))
    assert path.is_replan_due(create_tick_input(time_s, is_arm_extended=is_arm_extended)) == expected


def test_is_replan_due_without_plan_holds_during_a_gesture():
    assert PathState(create_local_map()).is_replan_due(create_tick_input(is_arm_extended=True))


def test_set_plan_records_only_spaced_positions():
    path = PathState(create_local_map())
    for x in (0.0, 0.2, 0.4, 0.5):
        path.set_plan(None, create_tick_input(pose=(x, 0.0, 0.0)))
    assert [position[0] for position in path.position_history_odom] == [0.0, 0.4]


def test_replan_without_planner_raises():
    with pytest.raises(RuntimeError, match="planner is None"):
        PathState(create_local_map()).replan(create_tick_input())
