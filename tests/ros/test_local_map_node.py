"""The local map node and the gate, with a controller that ignores its surroundings."""

from harness import OPEN_ROOM
from pepper_model.robot.base import MAX_SPEED_NEAR_PEOPLE_MPS
from pepper_runtime.nodes.local_map_node import WorldModelSections
from pepper_runtime.world_model import WORLD_MODEL_SECTIONS


def start_driving_ahead(create_harness, scenario):
    harness = create_harness(scenario)
    harness.driver.motion.set_angles(["HeadPitch"], [0.2], 0.2, None)
    harness.spawn_node("gate")
    harness.spawn_node("local_map")
    harness.wait_until_ready("local_map")
    harness.publish_velocity_periodically("cmd_vel_gate", vx=0.5)
    return harness


def test_local_map_person_beside_path_slows_any_controller(create_harness):
    person = {"pose": [3.5, 3.85, 0], "yields_to": "nothing"}
    harness = start_driving_ahead(create_harness, OPEN_ROOM | {"people": [person]})
    harness.wait_until(lambda: harness.speed_mps > 0.4)
    harness.wait_until(lambda: harness.simulator.pose.x > 3.45)
    assert harness.speed_mps < MAX_SPEED_NEAR_PEOPLE_MPS + 0.05


def test_local_map_obstacle_ahead_slows_any_controller_before_contact(create_harness):
    box = {"type": "box", "pose": [3.5, 3, 0], "size": [0.4, 1.0], "height": 0.3}
    harness = start_driving_ahead(create_harness, OPEN_ROOM | {"obstacles": [box]})
    harness.wait_until(lambda: harness.speed_mps > 0.3)
    harness.wait_until(lambda: harness.speed_mps < 0.1 or harness.simulator.is_bumper_pressed)
    assert not harness.simulator.is_bumper_pressed
    assert harness.simulator.pose.x > 2.5


def test_local_map_parameter_sections_equal_those_of_world_model():
    assert set(WorldModelSections.model_fields) == set(WORLD_MODEL_SECTIONS)
