import pytest
from pepper_model.geometry.se2 import ZERO_TWIST, Twist
from pepper_model.robot.joints import STAND_POSITIONS_RAD
from pepper_sim.physics.base_collisions import CollisionState, check_collisions, is_robot_at_fault
from pepper_sim.physics.clearance import compute_clearance
from pepper_sim.physics.primitives import NO_OWNER
from pepper_sim.simulator import Simulator
from support.scenes import DRIFT_FREE_PARAMETERS, create_posed_simulator, create_room_scene, hold_command

FORWARD = Twist(0.5, 0.0, 0.0)
ONCOMING_PEDESTRIAN = {"path": [(5, 3), (-3, 3)], "speed": 0.8, "aware": False}


def run_constant_velocity(velocity, **contents):
    simulator = Simulator(create_room_scene(**contents), 0, DRIFT_FREE_PARAMETERS)
    hold_command(simulator, STAND_POSITIONS_RAD, 75, velocity)
    return simulator.collision_state


def test_check_collisions_contact_between_two_steps_is_a_collision():
    pole = {"type": "cylinder", "position": (4, 3.289), "radius": 0.01, "height": 1}
    simulator = create_posed_simulator(create_room_scene(obstacles=[pole]), STAND_POSITIONS_RAD)
    simulator.robot["previous_pose"] = (3.97, 3, 0)
    simulator.robot["pose"] = (4.03, 3, 0)
    collision_state = CollisionState.create()
    check_collisions(collision_state, simulator.robot, simulator.solids, simulator.people, 0.0)
    assert min(compute_clearance(simulator.solids, x, 3.0, 1.0, NO_OWNER) for x in (3.97, 4.03)) > 0.28
    assert collision_state.has_collided
    assert not collision_state.has_fallen


def test_check_collisions_driving_into_a_person_is_a_collision():
    assert run_constant_velocity(FORWARD, people=[ONCOMING_PEDESTRIAN]).has_collided


def test_check_collisions_person_walks_through_a_stationary_robot_counts_one_contact():
    collision_state = run_constant_velocity(ZERO_TWIST, people=[ONCOMING_PEDESTRIAN])
    assert not collision_state.has_collided
    assert collision_state.walked_into_count == 1


def test_check_collisions_driving_over_a_cliff_is_a_fall_and_a_collision():
    collision_state = run_constant_velocity(FORWARD, obstacles=[{"type": "drop", "pose": (4, 3, 0), "size": (1, 1)}])
    assert collision_state.has_fallen
    assert collision_state.has_collided


def test_check_collisions_person_in_the_grace_period_is_ignored():
    simulator = Simulator(create_room_scene(people=[ONCOMING_PEDESTRIAN]), 0, DRIFT_FREE_PARAMETERS)
    simulator.people[0].grace_period_end_s = 100.0
    hold_command(simulator, STAND_POSITIONS_RAD, 75, FORWARD)
    assert not simulator.collision_state.has_collided
    assert simulator.collision_state.walked_into_count == 0


@pytest.mark.parametrize(
    ("displacement", "expected"),
    [((0.006, 0.0), True), ((0.004, 0.0), False), ((0.0, 0.05), False), ((-0.05, 0.0), False)],
)
def test_is_robot_at_fault_depends_on_the_speed_toward_the_person(displacement, expected):
    assert is_robot_at_fault(*displacement, 0.5, 0.0, 0.1) == expected
