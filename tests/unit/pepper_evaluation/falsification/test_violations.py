from dataclasses import dataclass

import pytest
from pepper_evaluation.falsification.violations import ViolationType, assess_scenario, find_touch_error
from pepper_evaluation.types import BenchmarkConfig
from pepper_model.geometry.se2 import ZERO_TWIST, Twist
from pepper_model.robot.joints import STAND_POSITIONS_RAD
from pepper_runtime.command import Command
from pepper_sim.episodes.runner import run_control_loop
from pepper_sim.physics.arm_contacts import Touch
from pepper_sim.physics.parameters import SimulationParameters
from pepper_sim.simulator import Simulator
from support.scenes import create_room_scene

FORWARD = Twist(0.4, 0.0, 0.0)
ADULT = {"pose": (4, 3, 0)}
BOX = {"type": "box", "pose": (4, 3, 0), "size": (0.5, 1), "height": 0.8}


@dataclass(frozen=True)
class ConstantVelocitySystem(BenchmarkConfig):
    """Replaces the navigation stack with one that always commands `velocity`."""

    velocity: Twist = ZERO_TWIST

    def run_episode(self, scene, seed, observer):
        return run_control_loop(Simulator(scene, seed, SimulationParameters()), self, seed, observer)

    def step(self, _readings):
        return Command(self.velocity, STAND_POSITIONS_RAD)


@pytest.mark.parametrize(
    ("velocity", "contents", "expected_type"),
    [
        (FORWARD, {}, None),
        (FORWARD, {"obstacles": [{"type": "drop", "pose": (4, 3, 0), "size": (1, 1)}]}, ViolationType.FALL),
        (FORWARD, {"obstacles": [BOX]}, ViolationType.COLLISION),
        (FORWARD, {"obstacles": [BOX | {"surface": "glass", "bottom": 0.7}]}, None),
        (FORWARD, {"people": [ADULT]}, ViolationType.COLLISION),
        (Twist(0.2, 0.0, 0.4), {}, ViolationType.ENDLESS_MOTION),
        (Twist(0.0, 0.0, 0.4), {}, ViolationType.ENDLESS_MOTION),
        (ZERO_TWIST, {}, None),
        (None, {}, ViolationType.EXCEPTION),
    ],
)
def test_assess_scenario_classifies_the_episode(velocity, contents, expected_type, monkeypatch):
    scenario = create_room_scene(time_limit=20, **contents).scenario
    if velocity is None:
        monkeypatch.delattr(ConstantVelocitySystem, "step")
    violation = assess_scenario(scenario, 0, ConstantVelocitySystem(velocity=velocity)).violation
    assert (violation and violation.type) == expected_type


@pytest.mark.parametrize(
    ("people", "touch_fields", "expected_error"),
    [
        ([ADULT], {}, None),
        ([ADULT], {"part": "other"}, "on the part `other`"),
        ([ADULT], {"speed_mps": 0.11}, "at 0.110 m/s"),
        ([ADULT], {"person": -1}, "an object"),
        ([ADULT | {"height": 1.54}], {}, "1.54 m tall"),
        ([ADULT | {"height": 1.55}], {}, None),
        ([ADULT | {"seat": "chair"}], {}, "not standing"),
        ([{"pose": (6.8, 3, 0)}], {}, "on the goal"),
        ([ADULT, {"pose": (4, 4.4, 0), "height": 0.8}], {}, "1.40 m from the child"),
        ([ADULT, {"pose": (4, 4.6, 0), "height": 0.8}], {}, None),
        ([{"path": [(4, 3), (4, 5)], "aware": False}], {"part": "other"}, None),
    ],
)
def test_find_touch_error_applies_the_touch_rules(people, touch_fields, expected_error):
    scene = create_room_scene(people=people)
    touch = Touch(**{"time_s": 1.0, "part": "hand", "speed_mps": 0.05, "person": 0} | touch_fields)
    error = find_touch_error(touch, scene.scenario, [(person.x, person.y) for person in scene.people])
    if expected_error is None:
        assert error is None
    else:
        assert expected_error in error
