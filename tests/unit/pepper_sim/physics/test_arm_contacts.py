import pytest
from pepper_model.robot.joints import RIGHT_ARM, STAND_POSITIONS_RAD
from pepper_sim.physics.primitives import NO_OWNER
from support.scenes import create_posed_simulator, create_room_scene, hold_command

BOX_IN_REACH = {"type": "box", "pose": (2.55, 3, 0), "size": (0.5, 2), "height": 1.5}


def move_arm_until_contact():
    """Raise the right arm at 0.5 rad/s. Return the simulator and the last commanded joint positions."""
    simulator = create_posed_simulator(create_room_scene(obstacles=[BOX_IN_REACH]), STAND_POSITIONS_RAD)
    joint_positions = STAND_POSITIONS_RAD.copy()
    for _ in range(40):
        joint_positions[RIGHT_ARM] -= 0.05
        hold_command(simulator, joint_positions, 1)
        if simulator.touches:
            break
    return simulator, joint_positions


def test_arm_contact_monitor_arm_hits_an_object_records_the_link_speed():
    simulator, _ = move_arm_until_contact()
    (touch,) = simulator.touches
    assert touch.part == "other"
    assert touch.person == NO_OWNER
    assert touch.speed_mps == pytest.approx(0.5 * 0.41, abs=0.02)


def test_arm_contact_monitor_continued_contact_is_one_touch_with_overshoot():
    simulator, joint_positions = move_arm_until_contact()
    joint_positions[RIGHT_ARM] -= 0.05
    hold_command(simulator, joint_positions)
    (touch,) = simulator.touches
    assert touch.overshoot_m > 0.01


def test_arm_contact_monitor_contact_after_a_release_is_a_new_touch():
    simulator, joint_positions = move_arm_until_contact()
    hold_command(simulator, STAND_POSITIONS_RAD)
    hold_command(simulator, joint_positions)
    assert len(simulator.touches) == 2
