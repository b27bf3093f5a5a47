import numpy as np
import pytest
from pepper_model.geometry.se2 import IDENTITY_POSE, ZERO_TWIST
from pepper_policies.learned.drive import DRIVE_SPEC, decode_drive_action, fill_drive_observation
from support.map_fixtures import create_egocentric_view, create_tracked_path


def compute_observation(pedestrians):
    """Return an observation with one extra element, which must remain NaN."""
    observation = np.full(DRIVE_SPEC.observation_size + 1, np.nan, np.float32)
    view = create_egocentric_view(pedestrians=pedestrians)
    path = create_tracked_path((0, 0), (3, 0))
    fill_drive_observation(view, path, IDENTITY_POSE, 3.0, ZERO_TWIST, ZERO_TWIST, observation)
    return observation


def test_fill_drive_observation_writes_exactly_the_specified_size():
    assert np.flatnonzero(np.isnan(compute_observation([]))).tolist() == [DRIVE_SPEC.observation_size]


def test_fill_drive_observation_pedestrians_are_ordered_by_distance():
    observation = compute_observation([{"x": 3.0}, {"y": 2.0}, {"x": 3.5}])
    assert observation[-9:-1] == pytest.approx((0.0, 1.0, 0.0, 0.0, 0.5, 0.0, 0.0, 0.0))


def test_decode_drive_action_is_clamped_and_smoothed():
    velocity = decode_drive_action(np.array([-5.0, 5.0, 1.0], np.float32), ZERO_TWIST)
    assert velocity == pytest.approx((-0.06, 0.09, 0.15))
