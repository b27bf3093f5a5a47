import pytest
from pepper_evaluation.suites.unfreeze import is_gentle_touch
from pepper_sim.physics.arm_contacts import Touch


@pytest.mark.parametrize(
    ("part", "speed_mps", "expected"),
    [("hand", 0.1, True), ("forearm", 0.05, True), ("hand", 0.11, False), ("other", 0.01, False)],
)
def test_is_gentle_touch_needs_slow_contact_on_hand_or_forearm(part, speed_mps, expected):
    assert is_gentle_touch(Touch(time_s=0.0, part=part, speed_mps=speed_mps, person=0, overshoot_m=0.0)) == expected
