import math

import pytest
from hypothesis import example, given
from hypothesis import strategies as st
from pepper_model.geometry.se2 import ZERO_TWIST, Twist
from pepper_model.robot import base
from pepper_runtime.status import InhibitReason, Status
from pepper_runtime.velocity_gate import TELEOP_MIN_SPEED_MPS, Supervision, VelocityGate, VelocitySource

TWISTS = st.builds(Twist, st.floats(), st.floats(), st.floats())
AGES_S = st.floats(-1.0, 2.0)
CONTROLLER_COMMAND = Twist(0.2, 0.0, 0.1)
NAVIGATOR_COMMAND = Twist(0.3, 0.0, 0.2)
TELEOP_COMMAND = Twist(0.5, 0.0, 0.3)


@pytest.fixture
def gate():
    """A healthy gate at time 0, with a command of an external controller."""
    gate = VelocityGate(requires_link=True, driver_timeout_s=0.25)
    gate.arm_extended.update(False, 0.0)
    gate.link_fault.update(None, 0.0)
    gate.supervision.update(Supervision(safe_speed_mps=0.5), 0.0)
    gate.controller.update(CONTROLLER_COMMAND, 0.0)
    return gate


@given(
    commands=st.tuples(TWISTS, TWISTS, st.none() | TWISTS),
    safe_speed_mps=st.floats(),
    ages_s=st.tuples(*[AGES_S] * 5),
    flags=st.tuples(*[st.booleans()] * 4),
)
@example((Twist(9.0, 9.0, 9.0), ZERO_TWIST, None), 9.0, (0.0, 2.0, 0.0, 0.0, 0.0), (False,) * 4)
@example((ZERO_TWIST, Twist(-9.0, 0.0, -9.0), None), 9.0, (0.0,) * 5, (False,) * 4)
def test_select_velocity_any_inputs_pass_only_fresh_commands_within_limits(commands, safe_speed_mps, ages_s, flags):
    controller_command, teleop_command, navigator_command = commands
    controller_age_s, teleop_age_s, navigator_age_s, joint_age_s, link_age_s = ages_s
    is_stopped, is_arm_extended, is_gesturing, has_link_fault = flags
    gate = VelocityGate(requires_link=True, driver_timeout_s=0.25)
    gate.stop_cause = "a bumper" if is_stopped else None
    gate.controller.update(controller_command, -controller_age_s)
    gate.teleop.update(teleop_command, -teleop_age_s)
    supervision = Supervision(navigator_command, safe_speed_mps, arm="RArm" if is_gesturing else None)
    gate.supervision.update(supervision, -navigator_age_s / 5)
    gate.arm_extended.update(is_arm_extended, -joint_age_s / 5)
    gate.link_fault.update("lost" if has_link_fault else None, -link_age_s)
    velocity, source, _, _ = gate.select_velocity(0.0)
    assert -base.MAX_BACKWARD_SPEED_MPS - 1e-9 <= velocity.vx <= base.MAX_FORWARD_SPEED_MPS + 1e-9
    assert abs(velocity.vy) <= base.MAX_LATERAL_SPEED_MPS + 1e-9
    assert abs(velocity.wz) <= base.MAX_ANGULAR_SPEED_RADPS
    if velocity != ZERO_TWIST:
        assert not (is_stopped or is_arm_extended or has_link_fault)
        assert (
            0
            <= {"controller": controller_age_s, "teleop": teleop_age_s, "navigator": navigator_age_s / 5}[source]
            < 0.2
        )


def test_select_velocity_healthy_gate_passes_controller_command(gate):
    assert gate.select_velocity(0.1) == (CONTROLLER_COMMAND, VelocitySource.CONTROLLER, None, None)


def test_select_velocity_navigator_overrides_controller(gate):
    gate.supervision.update(Supervision(NAVIGATOR_COMMAND, 0.5), 0.0)
    assert gate.select_velocity(0.1) == (NAVIGATOR_COMMAND, VelocitySource.NAVIGATOR, None, None)


def test_select_velocity_teleop_overrides_and_inhibits_navigator(gate):
    gate.supervision.update(Supervision(NAVIGATOR_COMMAND, 0.5), 0.0)
    gate.teleop.update(TELEOP_COMMAND, 0.0)
    assert gate.select_velocity(0.1) == (
        TELEOP_COMMAND,
        VelocitySource.TELEOP,
        None,
        Status(InhibitReason.TELEOPERATION),
    )


@pytest.mark.parametrize(("teleop_age_s", "expected_velocity"), [(0.5, ZERO_TWIST), (1.1, CONTROLLER_COMMAND)])
def test_select_velocity_between_key_presses_no_source_takes_over(gate, teleop_age_s, expected_velocity):
    gate.teleop.update(TELEOP_COMMAND, -teleop_age_s)
    assert gate.select_velocity(0.0).velocity == expected_velocity


@pytest.mark.parametrize(
    ("supervision", "expected_speed_mps"),
    [
        (Supervision(safe_speed_mps=0.3), 0.3),
        (Supervision(safe_speed_mps=0.0), TELEOP_MIN_SPEED_MPS),
        (Supervision(fault="depth is missing"), base.MAX_SPEED_NEAR_PEOPLE_MPS),
    ],
)
def test_select_velocity_teleop_is_limited_but_never_blocked(gate, supervision, expected_speed_mps):
    gate.supervision.update(supervision, 0.0)
    gate.teleop.update(TELEOP_COMMAND, 0.0)
    assert gate.select_velocity(0.0).velocity.vx == pytest.approx(expected_speed_mps)


def test_select_velocity_zero_safe_speed_allows_only_rotation(gate):
    gate.supervision.update(Supervision(safe_speed_mps=0.0), 0.0)
    assert gate.select_velocity(0.0).velocity == (0.0, 0.0, CONTROLLER_COMMAND.wz)


def test_select_velocity_latched_stop_blocks_teleop(gate):
    gate.teleop.update(TELEOP_COMMAND, 0.0)
    gate.stop_cause = "a bumper"
    expected_status = Status(InhibitReason.LATCHED_STOP, "a bumper")
    assert gate.select_velocity(0.0) == (ZERO_TWIST, None, expected_status, expected_status)


@pytest.mark.parametrize(
    ("input_name", "value", "age_s", "expected_reason", "inhibits_navigator"),
    [
        ("arm_extended", False, 0.3, InhibitReason.DRIVER_TIMEOUT, True),
        ("link_fault", None, 1.6, InhibitReason.LINK_TIMEOUT, True),
        ("link_fault", "lost", 0.0, InhibitReason.LINK_FAULT, True),
        ("arm_extended", True, 0.0, InhibitReason.ARM_EXTENDED, False),
        ("supervision", Supervision(safe_speed_mps=0.5, arm="RArm"), 0.3, InhibitReason.ARM_EXTENDED, False),
        ("supervision", Supervision(safe_speed_mps=0.5), 0.2, InhibitReason.NAVIGATOR_TIMEOUT, False),
        ("supervision", Supervision(safe_speed_mps=0.5, fault="x"), 0.0, InhibitReason.NAVIGATOR_FAULT, False),
        ("controller", Twist(math.nan, 0.0, 0.0), 0.0, InhibitReason.NON_FINITE_COMMAND, False),
    ],
)
def test_select_velocity_each_condition_holds_base(gate, input_name, value, age_s, expected_reason, inhibits_navigator):
    getattr(gate, input_name).update(value, -age_s)
    decision = gate.select_velocity(0.0)
    assert decision.velocity == ZERO_TWIST
    assert decision.hold_reason.code is expected_reason
    assert decision.inhibit == (decision.hold_reason if inhibits_navigator else None)


def test_select_velocity_link_not_required_passes_without_link():
    gate = VelocityGate(requires_link=False, driver_timeout_s=0.25)
    gate.arm_extended.update(False, 0.0)
    gate.supervision.update(Supervision(NAVIGATOR_COMMAND, 0.5), 0.0)
    assert gate.select_velocity(0.0).velocity == NAVIGATOR_COMMAND


@pytest.mark.parametrize(
    ("command", "age_s", "expected"),
    [(CONTROLLER_COMMAND, 0.1, True), (CONTROLLER_COMMAND, 0.2, False), (ZERO_TWIST, 0.0, False)],
)
def test_is_controller_active_needs_fresh_nonzero_command(gate, command, age_s, expected):
    gate.controller.update(command, -age_s)
    assert gate.is_controller_active(0.0) == expected
