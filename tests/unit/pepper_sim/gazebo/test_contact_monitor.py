import pytest
from pepper_model.geometry.se2 import Pose
from pepper_model.robot.joints import MOTION_TICK_S, STAND_POSITIONS_RAD
from pepper_model.robot.sensors import DEPTH_CAMERA
from pepper_sim.gazebo.contact_monitor import BASE_SHAPE, CONTACT_TIMEOUT_S, HAND_SENSOR_SHAPE
from pepper_sim.gazebo.simulator import GazeboSimulator
from support.scenes import create_room_scene

BASE = "pepper::Tibia::base"
FINGERTIP = "pepper::r_wrist::sphere-7"
PERSON_BODY = "people0::0-body::other-2"
PERSON_HAND = "people0::0-right_arm::hand-4"


def create_monitor(speed_mps):
    """Return the monitor of a robot that has just reached (2, 3) at `speed_mps` toward a person."""
    simulator = GazeboSimulator(create_room_scene(people=[{"pose": (2.8, 3, 0)}]), 0, DEPTH_CAMERA)
    for tick in range(-4, 1):
        time_s = tick * MOTION_TICK_S
        simulator.contact_monitor.record_motion(time_s, Pose(2 + speed_mps * time_s, 3.0, 0.0), STAND_POSITIONS_RAD)
    return simulator.contact_monitor


@pytest.mark.parametrize(("shape_name", "expected_has_fallen"), [("wall-0", False), ("drop-1", True)])
def test_contact_monitor_base_on_static_shape_is_collision(shape_name, expected_has_fallen):
    monitor = create_monitor(0.0)
    monitor.handle_contact(f"building::building::{shape_name}", BASE)
    assert monitor.has_collided
    assert monitor.has_fallen == expected_has_fallen


def test_contact_monitor_base_approaching_person_is_collision():
    monitor = create_monitor(0.06)
    monitor.handle_contact(BASE, PERSON_BODY)
    assert monitor.has_collided
    assert monitor.walked_into_count == 0


@pytest.mark.parametrize("speed_mps", [0.04, -0.2])
def test_contact_monitor_base_not_approaching_person_counts_one_walk_in(speed_mps):
    monitor = create_monitor(speed_mps)
    monitor.handle_contact(BASE, PERSON_BODY)
    monitor.handle_contact(BASE, PERSON_BODY)
    assert not monitor.has_collided
    assert monitor.walked_into_count == 1


def test_contact_monitor_unreported_contact_ends_after_timeout():
    monitor = create_monitor(0.0)
    monitor.handle_contact(BASE, PERSON_BODY)
    assert monitor.is_in_contact(BASE_SHAPE)
    monitor.record_motion(CONTACT_TIMEOUT_S, Pose(2.0, 3.0, 0.0), STAND_POSITIONS_RAD)
    assert not monitor.is_in_contact(BASE_SHAPE)


def test_contact_monitor_continued_link_contact_is_one_touch_with_overshoot():
    monitor = create_monitor(0.08)
    touch = monitor.handle_contact(FINGERTIP, PERSON_HAND)
    monitor.record_motion(MOTION_TICK_S, Pose(2.003, 3.0, 0.0), STAND_POSITIONS_RAD)
    assert monitor.handle_contact(FINGERTIP, PERSON_HAND) is None
    assert monitor.touches == [touch]
    assert touch.part == "hand"
    assert touch.person == 0
    assert touch.speed_mps == pytest.approx(0.08)
    assert touch.overshoot_m == pytest.approx(0.003)


def test_contact_monitor_hand_sensor_contact_is_not_a_touch():
    monitor = create_monitor(0.0)
    assert monitor.handle_contact("pepper::r_wrist::hand_sensor", PERSON_HAND) is None
    assert monitor.is_in_contact(HAND_SENSOR_SHAPE)
