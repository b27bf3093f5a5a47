from types import SimpleNamespace

import numpy as np
import pytest
from pepper_model.errors import InputError
from pepper_model.robot.joints import JOINT_COUNT, JOINT_NAMES
from pepper_runtime.inputs.joint_history import JointHistory


def create_stamped_message(stamp_s, angle_rad):
    return stamp_s, SimpleNamespace(name=JOINT_NAMES, position=np.full(JOINT_COUNT, angle_rad))


@pytest.fixture
def history():
    history = JointHistory(lambda message: message)
    history.add_messages([create_stamped_message(1.0, 0.0), create_stamped_message(1.02, 0.2)])
    return history


@pytest.mark.parametrize(("stamp_s", "expected_rad"), [(1.001, 0.0), (1.01, 0.1), (1.03, 0.3), (2.0, 0.4)])
def test_interpolate_positions_extrapolates_by_at_most_one_interval(history, stamp_s, expected_rad):
    assert history.interpolate_positions(stamp_s) == pytest.approx(expected_rad)


def test_interpolate_positions_invalid_message_returns_last_valid(history):
    with pytest.raises(InputError):
        history.add_messages([create_stamped_message(1.04, np.nan)])
    assert history.interpolate_positions(1.04) == pytest.approx(0.2)


def test_add_messages_earlier_stamp_clears_history(history):
    history.add_messages([create_stamped_message(0.0, 0.7)])
    assert history.interpolate_positions(1.01) == pytest.approx(0.7)


@pytest.mark.parametrize(
    ("motion_rad", "stamp_s", "expected_rad"),
    [(0.2, 1.1, 0.0), (0.2, 1.08, 0.05), (0.01, 1.05, 0.01), (0.0, 1.05, 0.0)],
)
def test_compute_pitch_uncertainty_is_bounded_by_motion_and_time_offset(motion_rad, stamp_s, expected_rad):
    history = JointHistory(lambda message: message)
    history.add_messages([create_stamped_message(1.0, 0.0), create_stamped_message(1.1, motion_rad)])
    assert history.compute_pitch_uncertainty(stamp_s) == pytest.approx(expected_rad)
