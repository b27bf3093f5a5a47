from dataclasses import replace

import pytest
from pepper_localmap.mapping.egocentric_view import EgocentricView
from pepper_model.geometry.se2 import ZERO_TWIST, Twist
from pepper_policies.safety.base_shield import BaseShieldConfig
from pepper_policies.safety.command_filter import CommandFilter, PassThroughShield
from pepper_policies.safety.speed_limits import LimitReason, SpeedLimit
from pepper_runtime.base_controller import BaseController
from pepper_runtime.kernel_warmup import create_synthetic_readings
from pepper_unfreeze_bt.blackboard import MotionRequest

READINGS = replace(create_synthetic_readings(), is_externally_driven=False)
NO_LIMIT = SpeedLimit(0.5, None)
CRUISE = Twist(0.4, 0.0, 0.0)


@pytest.fixture
def controller():
    return BaseController(CommandFilter(BaseShieldConfig(), 0.1, PassThroughShield()), EgocentricView.create())


def run_to_steady_state(controller, request, safe_limit=NO_LIMIT, is_arm_extended=False, readings=READINGS):
    """Return the limit reason after the acceleration is over."""
    for _ in range(30):
        reason = controller.update_command(request, readings, safe_limit, is_arm_extended)
    return reason


def test_update_command_request_below_all_limits_is_executed(controller):
    assert run_to_steady_state(controller, MotionRequest(CRUISE)) is None
    assert controller.command == pytest.approx(CRUISE)


@pytest.mark.parametrize(
    ("safe_mps", "operator_mps", "request_mps", "expected_reason"),
    [
        (0.1, 0.2, 0.3, LimitReason.PEDESTRIANS),
        (0.2, 0.1, 0.3, LimitReason.OPERATOR_LIMIT),
        (0.3, 0.2, 0.1, LimitReason.GOAL_APPROACH),
    ],
)
def test_update_command_lowest_limit_applies(controller, safe_mps, operator_mps, request_mps, expected_reason):
    controller.operator_limit_mps = operator_mps
    safe_limit = SpeedLimit(safe_mps, LimitReason.PEDESTRIANS)
    assert run_to_steady_state(controller, MotionRequest(CRUISE, request_mps), safe_limit) is expected_reason
    assert controller.command.vx == pytest.approx(0.1)


def test_update_command_extended_arm_stops_base(controller):
    run_to_steady_state(controller, MotionRequest(CRUISE))
    assert run_to_steady_state(controller, MotionRequest(CRUISE), is_arm_extended=True) is LimitReason.ARM_EXTENDED
    assert controller.command == ZERO_TWIST


def test_update_command_externally_driven_reports_limit_on_measured_speed(controller):
    readings = replace(READINGS, twist=Twist(0.2, 0.0, 0.0), is_externally_driven=True)
    safe_limit = SpeedLimit(0.2, LimitReason.PEDESTRIANS)
    assert run_to_steady_state(controller, MotionRequest(), safe_limit, readings=readings) is LimitReason.PEDESTRIANS
