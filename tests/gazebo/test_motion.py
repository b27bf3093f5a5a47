"""The base, the joints and the people under Gazebo's physics, and the reports of its contact sensors."""

import math

import numpy as np
import pytest
from pepper_model.geometry.se2 import ZERO_TWIST, Twist
from pepper_model.robot.base import BASE_RADIUS_M, MAX_ACCELERATION_MPS2
from pepper_model.robot.joints import ELBOW_ROLL, HIP_PITCH, JOINT_NAMES, RIGHT_ARM, SHOULDER_PITCH, STAND_POSITIONS_RAD
from pepper_model.robot.kinematics import compute_fingertip_position
from pepper_sim.gazebo.bridge_config import DEPTH_TOPIC
from pepper_sim.gazebo.contact_monitor import BASE_SHAPE
from pepper_sim.physics.arm_contacts import ArmContactMonitor
from support.gazebo_server import decode_image
from support.scenes import TABLE, create_room_scene

REACHING_POSITIONS_RAD = STAND_POSITIONS_RAD.copy()
REACHING_POSITIONS_RAD[[HIP_PITCH, RIGHT_ARM + SHOULDER_PITCH, RIGHT_ARM + ELBOW_ROLL]] = (-0.3, 0.35, 0.1)
CLIFF = {"type": "drop", "pose": (4, 3, 0), "size": (0.8, 2)}
DEPTH_TO_AXIS_OFFSET_M = 0.107  # The camera's offset from the robot's center, plus half the depth of a torso.


def measure_depth_ahead(server):
    """Return the depth, in m, of the next image straight in front of the robot."""
    return decode_image(server.wait_for_message(DEPTH_TOPIC))[120, 170]


def test_base_omnidirectional_command_respects_acceleration_and_odometry_follows(start_gazebo):
    server = start_gazebo(create_room_scene(start=(3, 3, 0.7)))
    simulator = server.simulator
    start_pose = simulator.pose
    start_odom_pose = server.readings.odom_pose
    server.motion.set_velocity(Twist(0.3, -0.15, 0.3))
    server.run_for(0.5)
    assert math.hypot(*simulator.velocity[:2]) == pytest.approx(0.5 * MAX_ACCELERATION_MPS2, abs=0.03)
    server.run_for(1.5)
    assert simulator.velocity == pytest.approx((0.3, -0.15, 0.3), abs=0.01)
    server.motion.set_velocity(ZERO_TWIST)
    server.run_for(2.0)
    assert simulator.velocity == pytest.approx(ZERO_TWIST, abs=1e-6)
    assert math.dist(start_pose.xy, simulator.pose.xy) > 0.6
    odom_displacement = start_odom_pose.to_local_pose(server.readings.odom_pose)
    assert odom_displacement[:2] == pytest.approx(start_pose.to_local_pose(simulator.pose)[:2], abs=0.005)
    assert not simulator.contact_monitor.has_collided


@pytest.mark.parametrize(
    ("obstacles", "edge_x_m", "expected_has_fallen"),
    [([TABLE], 3.6, False), ([], 8.0, False), ([CLIFF], 3.6, True)],
    ids=["table top", "wall", "cliff"],
)
def test_base_driving_into_obstacle_stops_and_collides(start_gazebo, obstacles, edge_x_m, expected_has_fallen):
    server = start_gazebo(create_room_scene(start=(edge_x_m - 0.5, 3, 0), goal=(1, 1), obstacles=obstacles))
    simulator = server.simulator
    server.motion.set_velocity(Twist(0.2, 0.0, 0.0))
    server.wait_until(lambda: simulator.collision_state.has_collided, 5)
    server.run_for(0.5)
    assert simulator.pose.x == pytest.approx(edge_x_m - BASE_RADIUS_M, abs=0.015)
    assert simulator.contact_monitor.is_in_contact(BASE_SHAPE)
    assert simulator.contact_monitor.has_fallen == expected_has_fallen


def test_arm_reaching_for_hand_touches_at_kinematic_position_and_person_yields(start_gazebo):
    x, y, _ = compute_fingertip_position(REACHING_POSITIONS_RAD, RIGHT_ARM)
    person = {"pose": (2 + x + 0.02, 3 + y - 0.246, math.pi), "yields_to": "touch"}
    server = start_gazebo(create_room_scene(people=[person]))
    simulator = server.simulator
    server.motion.set_angles(JOINT_NAMES, REACHING_POSITIONS_RAD, 0.025, None)
    (touch,) = server.wait_until(lambda: simulator.touches, 8)
    geometric_monitor = ArmContactMonitor()
    server.wait_until(lambda: geometric_monitor.update(simulator.robot, simulator.solids, simulator.time_s), 0.5)
    assert geometric_monitor.touches[0].part == "hand"
    assert simulator.time_s == pytest.approx(touch.time_s, abs=0.21)
    assert touch.part == "hand"
    assert touch.person == 0
    assert 0.02 < touch.speed_mps < 0.12
    # The robot's arm reaches its target only if the person's arm yields.
    server.wait_until(lambda: np.abs(simulator.robot.joint_positions - REACHING_POSITIONS_RAD).max() < 0.002, 5)
    server.motion.set_angles(JOINT_NAMES, STAND_POSITIONS_RAD, 0.1, None)
    server.wait_until(lambda: math.dist(simulator.people[0].pose.item()[:2], simulator.pose.xy) > 0.9, 8)
    assert not simulator.contact_monitor.has_collided


def test_actor_walking_into_robot_follows_person_and_is_not_a_collision(start_gazebo):
    server = start_gazebo(create_room_scene(people=[{"path": [(3.9, 3.0), (1.0, 3.0)], "speed": 0.6, "aware": False}]))
    simulator = server.simulator
    server.wait_until(lambda: simulator.people[0].x < 3.2, 6)
    depth_m = measure_depth_ahead(server)
    assert simulator.pose.x + depth_m + DEPTH_TO_AXIS_OFFSET_M == pytest.approx(simulator.people[0].x, abs=0.15)
    server.wait_until(lambda: simulator.contact_monitor.walked_into_count, 5)
    server.run_for(2.0)
    assert not simulator.contact_monitor.has_collided
    assert math.dist(simulator.pose.xy, (2, 3)) < 0.05


def test_actors_more_than_collision_bits_pass_through_each_other(start_gazebo):
    pedestrians = [
        {
            "path": [(4 + math.cos(angle), 3 + math.sin(angle)), (4 - math.cos(angle), 3 - math.sin(angle))],
            "aware": False,
        }
        for angle in range(17)
    ]
    server = start_gazebo(create_room_scene(start=(1, 3, 0), people=[*pedestrians, {"pose": (2.5, 3, 0)}]))
    server.run_for(6.0)
    assert measure_depth_ahead(server) == pytest.approx(1.5 - DEPTH_TO_AXIS_OFFSET_M, abs=0.05)


def test_actors_consecutive_recorded_people_share_one_model(start_gazebo, tmp_path):
    trajectories = [(1, range(0, 8), 3.5), (2, range(12, 20), 3.0)]
    rows = [
        (10 * frame, person_id, x, 0, 3 + 0.001 * frame, 0, 0, 0)
        for person_id, frames, x in trajectories
        for frame in frames
    ]
    np.savetxt(tmp_path / "tracks.txt", rows)
    server = start_gazebo(create_room_scene(recorded_people={"file": tmp_path / "tracks.txt"}))
    assert len(server.simulator.actors.models) == 1
    for time_s, expected_depth_m in ((2.0, 1.3), (4.0, 6.0), (6.0, 0.8)):
        server.run_for(time_s - server.simulator.clock_s)
        assert measure_depth_ahead(server) == pytest.approx(expected_depth_m, abs=0.2)
