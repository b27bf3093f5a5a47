import pytest
from pepper_model.geometry.se2 import ZERO_TWIST
from pepper_model.robot.joints import STAND_POSITIONS_RAD
from pepper_policies.safety.speed_limits import LimitReason
from pepper_runtime.command import Command
from pepper_runtime.status import Fault, InhibitReason, Status


def create_command(**fields):
    return Command(ZERO_TWIST, STAND_POSITIONS_RAD, **fields)


@pytest.mark.parametrize(
    ("fields", "expected_text"),
    [
        ({}, ""),
        ({"limit_reason": LimitReason.PEDESTRIANS}, "people may be walking near"),
        ({"fault": Status(Fault.STALE_DEPTH)}, "depth is missing"),
        ({"inhibit": Status(InhibitReason.GATE_TIMEOUT)}, "the gate is silent"),
    ],
)
def test_slowdown_text_each_cause_returns_its_text(fields, expected_text):
    assert create_command(**fields).slowdown_text == expected_text


def test_slowdown_text_all_limit_reasons_are_distinct():
    texts = {create_command(limit_reason=reason).slowdown_text for reason in LimitReason}
    assert len(texts) == len(LimitReason)


@pytest.mark.parametrize("reason", [None, *LimitReason])
def test_is_shield_active_only_for_base_shield_reason(reason):
    assert create_command(limit_reason=reason).is_shield_active == (reason is LimitReason.BASE_SHIELD)
