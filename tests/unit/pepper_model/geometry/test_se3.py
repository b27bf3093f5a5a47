import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose
from pepper_model.geometry.se3 import (
    X_AXIS,
    Y_AXIS,
    Z_AXIS,
    ZERO_VECTOR,
    Frame,
    apply_pitch,
    apply_roll,
    apply_yaw,
    compute_heading,
    remove_heading,
)
from scipy.spatial.transform import Rotation
from support.strategies import SMALL_FLOATS

IDENTITY_FRAME = Frame(ZERO_VECTOR, X_AXIS, Y_AXIS, Z_AXIS)


@given(SMALL_FLOATS, SMALL_FLOATS, SMALL_FLOATS)
def test_frame_rotations_any_angles_match_intrinsic_euler_angles(yaw, pitch, roll):
    frame = apply_roll(apply_pitch(apply_yaw(IDENTITY_FRAME, yaw), pitch), roll)
    assert_allclose(frame[1:], Rotation.from_euler("ZYX", (yaw, pitch, roll)).as_matrix().T, atol=1e-9)


@given(SMALL_FLOATS, st.floats(-2, 2))
def test_heading_any_pitch_is_separated_from_pitch(yaw, pitch):
    frame = apply_pitch(apply_yaw(IDENTITY_FRAME, yaw), pitch)
    assert compute_heading(frame) == pytest.approx(yaw, abs=1e-9)
    assert_allclose(remove_heading(frame), apply_pitch(IDENTITY_FRAME, pitch), atol=1e-9)
