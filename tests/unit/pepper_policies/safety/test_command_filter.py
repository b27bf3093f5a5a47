import pytest
from pepper_model.geometry.se2 import ZERO_TWIST, Twist
from pepper_policies.safety.base_shield import BaseShieldConfig
from pepper_policies.safety.command_filter import CommandFilter, PassThroughShield, filter_command
from support.map_fixtures import create_egocentric_view

CONFIG = BaseShieldConfig().to_record()
CRUISE = Twist(0.5, 0.0, 0.0)


def test_filter_command_speed_limit_is_approached_at_max_deceleration():
    filtered = filter_command(create_egocentric_view(), CRUISE, CRUISE, CRUISE, 0.2, False, 0.1, CONFIG)
    assert filtered.requested == CRUISE
    assert filtered.shielded.vx == pytest.approx(0.47)
    assert filtered.unshielded == filtered.shielded


@pytest.mark.parametrize(("is_forward_only", "expected_vx"), [(True, 0.0), (False, -0.03)])
def test_filter_command_reverse_in_traffic_depends_on_is_forward_only(is_forward_only, expected_vx):
    view = create_egocentric_view(has_recent_pedestrians=True)
    filtered = filter_command(view, Twist(-0.2, 0.0, 0.0), ZERO_TWIST, ZERO_TWIST, 0.5, is_forward_only, 0.1, CONFIG)
    assert filtered.shielded.vx == pytest.approx(expected_vx)


def test_command_filter_obstacle_ahead_overrides_command():
    view = create_egocentric_view([(0.7, 0.0)])
    command_filter = CommandFilter(BaseShieldConfig(), 0.1)
    result = command_filter.filter_request(view, CRUISE, CRUISE, CRUISE, 0.5, False)
    assert result.command.vx == pytest.approx(0.47)
    assert result.is_overridden
    assert command_filter.recheck_command(view, CRUISE, CRUISE, CRUISE) == result.command


def test_command_filter_pass_through_shield_ignores_obstacle():
    view = create_egocentric_view([(0.7, 0.0)])
    command_filter = CommandFilter(BaseShieldConfig(), 0.1, PassThroughShield())
    result = command_filter.filter_request(view, CRUISE, CRUISE, CRUISE, 0.5, False)
    assert result.command == CRUISE
    assert not result.is_overridden
    assert command_filter.recheck_command(view, CRUISE, CRUISE, CRUISE) == CRUISE
