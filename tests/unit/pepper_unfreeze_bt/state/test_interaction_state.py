import numpy as np
import pytest
from pepper_unfreeze_bt.status import TouchRefusal
from support.behavior_trees import TreeHarness, create_person


def test_start_inspection_clears_a_permanent_refusal():
    interaction = TreeHarness().interaction
    interaction.set_touch_refusal(TouchRefusal.NOT_AN_ADULT)
    interaction.start_inspection(np.zeros(2))
    assert not interaction.is_touch_forbidden


@pytest.mark.parametrize(("time_s", "expected_count"), [(119.0, 1), (121.0, 0)])
def test_start_task_keeps_touch_counts_and_blockers_until_they_expire(time_s, expected_count):
    interaction = TreeHarness().interaction
    interaction.add_immovable_blocker(np.zeros(2), 0.0)
    interaction.person_registry.register_person(create_person(1, 0), 0.0).touch_count = 1
    interaction.start_task(time_s)
    assert len(interaction.immovable_positions_odom) == expected_count
    assert interaction.person_registry.register_person(create_person(1, 0), time_s).touch_count == expected_count
