"""Hypothesis strategies for the types of pepper_model."""

import numpy as np
from hypothesis import strategies as st
from pepper_model.geometry.se2 import Pose, Twist
from pepper_model.robot.joints import JOINTS

SMALL_FLOATS = st.floats(-3, 3)
POSES = st.builds(Pose, SMALL_FLOATS, SMALL_FLOATS, SMALL_FLOATS)
TWISTS = st.builds(Twist, SMALL_FLOATS, SMALL_FLOATS, SMALL_FLOATS)
JOINT_POSITIONS = st.tuples(*(st.floats(joint.lower_limit_rad, joint.upper_limit_rad) for joint in JOINTS)).map(
    np.array
)
