import math
from dataclasses import replace

import pytest
from pepper_model.robot.base import PERIOD_S
from pepper_unfreeze_bt.touch.joint_delay import JointDelayEstimator
from support.behavior_trees import create_tick_input
from support.scenes import create_gaze_positions


def estimate_delay_s(delay_steps, amplitude_rad):
    estimator = JointDelayEstimator()
    for step in range(30):
        commanded = create_gaze_positions(yaw=amplitude_rad * math.sin(0.2 * (step - 1)))
        measured = create_gaze_positions(yaw=amplitude_rad * math.sin(0.2 * (step - delay_steps)))
        tick_input = create_tick_input(step * PERIOD_S, joint_positions=commanded)
        estimator.add_sample(replace(tick_input, readings=replace(tick_input.readings, joint_positions=measured)))
    return estimator.delay_s


@pytest.mark.parametrize("delay_steps", [1, 3, 8])
def test_joint_delay_estimator_moving_joint_measures_the_delay(delay_steps):
    assert estimate_delay_s(delay_steps, amplitude_rad=0.5) == pytest.approx(delay_steps * PERIOD_S)


def test_joint_delay_estimator_nearly_stationary_joint_gives_no_estimate():
    assert estimate_delay_s(8, amplitude_rad=0.005) == 0.0
