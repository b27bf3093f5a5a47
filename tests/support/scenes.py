"""Small scenes, and helpers that run them, for tests."""

import itertools
from dataclasses import replace

import cv2
import numpy as np
from pepper_model.geometry.se2 import ZERO_TWIST
from pepper_model.robot.joints import HEAD_PITCH, HEAD_YAW, STAND_POSITIONS_RAD
from pepper_runtime.command import Command
from pepper_runtime.config import StackConfig
from pepper_runtime.options import StackOptions
from pepper_sim.episodes.runner import create_stack, run_episode
from pepper_sim.physics.parameters import SimulationParameters
from pepper_sim.reporting.trace_recorder import TraceRecorder
from pepper_sim.scenarios.scene import Scene
from pepper_sim.scenarios.schema import Scenario
from pepper_sim.simulator import Simulator
from pepper_unfreeze_bt.config import UnfreezeConfig

DRIFT_FREE_PARAMETERS = SimulationParameters(odometry_drift=0.0, localization_error_m=0.0, localization_error_rad=0.0)
NOISE_FREE_PARAMETERS = replace(DRIFT_FREE_PARAMETERS, sensor_noise_scale=1e-6)
TABLE = {"type": "table", "pose": (4, 3, 0), "size": (0.8, 1.6)}
MASK_SIZE_M = 10
MAX_GENTLE_SPEED_MPS = 0.1


def create_room_scene(start=(2, 3, 0), goal=(7, 3), size=(8, 6), **contents):
    """Return a rectangular room. `contents` are further keys of the scenario."""
    return Scene(Scenario(room=size, robot={"start": start, "goal": goal}, **contents))


def create_doorway_scene(people=(), obstacles=(), **contents):
    """Return a room with a mapped wall at x = 4, which has a door from y = 2.55 to 3.45."""
    walls = [
        {"type": "box", "pose": (4, y, 0), "size": (0.1, 2.55), "height": 2.5, "mapped": True} for y in (1.275, 4.725)
    ]
    return create_room_scene(people=people, obstacles=[*walls, *obstacles], **contents)


def create_blocked_doorway_scene(yields_to, yaw=0.0, **person_fields):
    """Return the doorway scene with one person who stands in the door."""
    return create_doorway_scene([{"pose": (3.8, 3, yaw), "yields_to": yields_to, **person_fields}])


def write_keep_out_mask(directory, lower_corner, upper_corner, resolution_m=0.05):
    """Write a 10 x 10 m keep-out mask with one forbidden rectangle, and return the path of its YAML file."""
    pixel_count = round(MASK_SIZE_M / resolution_m)
    pixels = np.full((pixel_count, pixel_count), 255, np.uint8)
    lower_px, upper_px = np.rint(np.divide([lower_corner, upper_corner], resolution_m)).astype(int)
    cv2.rectangle(pixels, lower_px, upper_px, 0, cv2.FILLED)
    cv2.imwrite(str(directory / "mask.pgm"), pixels[::-1])
    path = directory / "mask.yaml"
    path.write_text(
        f"image: mask.pgm\nresolution: {resolution_m}\n"
        "origin: [0, 0, 0]\nnegate: 0\noccupied_thresh: 0.65\nfree_thresh: 0.25"
    )
    return path


def create_gaze_positions(yaw=0.0, pitch=0.26):
    """Return the standing joint positions with the head at the given angles, in rad."""
    joint_positions = STAND_POSITIONS_RAD.copy()
    joint_positions[HEAD_YAW] = yaw
    joint_positions[HEAD_PITCH] = pitch
    return joint_positions


def hold_command(simulator, joint_positions, step_count=4, velocity=ZERO_TWIST):
    """Apply the same command for `step_count` control periods."""
    for _ in range(step_count):
        simulator.apply_command(Command(velocity, joint_positions))


def create_posed_simulator(scene, joint_positions, parameters=NOISE_FREE_PARAMETERS):
    """Return a simulator in which the robot has had four periods to reach `joint_positions`."""
    simulator = Simulator(scene, 0, parameters)
    hold_command(simulator, joint_positions)
    return simulator


def create_test_stack(scene, **option_fields):
    """Return a stack that navigates to the scene's goal. `option_fields` are fields of `StackOptions`."""
    return create_stack(scene, StackOptions(**option_fields))


def run_recorded_episode(scene, seed=0, camera_name="stock", **unfreeze_fields):
    """Run an episode, and return its result, its `TraceRecorder` and its sequence of distinct behavior states."""
    recorder = TraceRecorder(is_animated=False)
    options = StackOptions(config=StackConfig(unfreeze=UnfreezeConfig(**unfreeze_fields)))
    result = run_episode(scene, seed, options, recorder, camera_name=camera_name)
    states = [state for state, _ in itertools.groupby(row.state for row in recorder.rows)]
    return result, recorder, states


def assert_gentle_touches(result):
    """Assert that the episode had a touch, and that every touch was slow and on a hand or a forearm."""
    assert result.touches
    for touch in result.touches:
        assert touch.part in ("hand", "forearm"), touch
        assert touch.speed_mps <= MAX_GENTLE_SPEED_MPS, touch
