"""Runs the navigation stack in the simulator until the robot arrives, collides, aborts or times out."""

import math
from collections.abc import Callable
from typing import TypeAlias

from pepper_localmap.static_map import StaticMap
from pepper_model.robot.sensors import CameraName
from pepper_runtime.command import Command
from pepper_runtime.navigation_stack import NavigationStack
from pepper_runtime.options import StackOptions

from pepper_sim.episodes.result import EpisodeOutcome, EpisodeResult
from pepper_sim.physics.parameters import SimulationParameters
from pepper_sim.scenarios.scene import Scene
from pepper_sim.simulator import Simulator, get_rendered_camera

StepObserver: TypeAlias = Callable[[Simulator, NavigationStack, Command], None]


def create_stack(scene: Scene, options: StackOptions) -> NavigationStack:
    """Return a navigation stack that has the scene's map and has started to navigate to its goal."""
    stack = NavigationStack(StaticMap(scene.map, scene.keep_out), options)
    stack.start_navigation(scene.goal)
    return stack


def run_episode(
    scene: Scene,
    seed: int,
    options: StackOptions | None = None,
    observer: StepObserver | None = None,
    parameters: SimulationParameters | None = None,
    camera_name: CameraName = "stock",
) -> EpisodeResult:
    """Run one episode of `scene` with a new simulator and a new stack.

    Args:
        scene: The world and the robot's task.
        seed: Determines all noise and all reactions of people.
        options: The stack's options, or None for the defaults.
        observer: Called in every step, including the last, before the command is applied.
        parameters: The quality of the robot's link and sensors, or None for the nominal values.
        camera_name: The depth camera.
    """
    simulator = Simulator(scene, seed, parameters or SimulationParameters(), get_rendered_camera(camera_name))
    return run_control_loop(simulator, create_stack(scene, options or StackOptions()), seed, observer)


def run_control_loop(
    simulator: Simulator, stack: NavigationStack, seed: int, observer: StepObserver | None
) -> EpisodeResult:
    """Step `stack` and `simulator` alternately until the episode ends. `seed` is only copied to the result."""
    path_length_m = 0.0
    min_clearance_m = math.inf
    step_count = 0
    shield_override_count = 0
    while True:
        command = stack.step(simulator.read_sensors())
        min_clearance_m = min(min_clearance_m, max(float(simulator.collision_state.clearance_m), 0.0))
        step_count += 1
        if command.is_shield_active:
            shield_override_count += 1
        if observer:
            observer(simulator, stack, command)
        outcome = _classify_outcome(simulator, command)
        if outcome is not None:
            return EpisodeResult(
                outcome=outcome,
                time_s=simulator.time_s,
                path_m=path_length_m,
                touches=simulator.touches,
                walked_into_count=int(simulator.collision_state.walked_into_count),
                min_clearance_m=min_clearance_m,
                shield_override_fraction=shield_override_count / step_count,
                seed=seed,
            )
        previous_pose = simulator.pose
        simulator.apply_command(command)
        path_length_m += math.dist(previous_pose[:2], simulator.pose[:2])


def _classify_outcome(simulator: Simulator, command: Command) -> EpisodeOutcome | None:
    """Return the outcome according to the ground truth, or None if the episode continues."""
    scene = simulator.scene
    if simulator.collision_state.has_collided:
        return EpisodeOutcome.COLLIDED
    if math.dist(simulator.pose[:2], scene.goal) <= scene.scenario.robot.within:
        return EpisodeOutcome.ARRIVED
    if command.outcome is not None:
        return EpisodeOutcome.BLOCKED
    if simulator.time_s >= scene.scenario.time_limit:
        return EpisodeOutcome.TIMEOUT
    return None
