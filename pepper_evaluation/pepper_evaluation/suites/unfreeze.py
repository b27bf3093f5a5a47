"""The `unfreeze` suite, in which a person blocks the only path, and `no-touch`, in which nobody may be touched."""

import math
from dataclasses import replace

import numpy as np
from pepper_model.jit.record import Array
from pepper_model.robot.base import BASE_RADIUS_M
from pepper_model.robot.sensors import CameraName
from pepper_runtime.command import Command
from pepper_runtime.navigation_stack import NavigationStack
from pepper_sim.episodes.result import EpisodeOutcome
from pepper_sim.generators.blocked_passages import generate_no_touch_scene, generate_unfreeze_scene
from pepper_sim.people.motion import SWAY_AMPLITUDE_M
from pepper_sim.physics.arm_contacts import Touch
from pepper_sim.physics.clearance import compute_clearance
from pepper_sim.physics.primitives import NO_OWNER
from pepper_sim.simulator import Simulator
from pepper_unfreeze_bt.status import BehaviorState
from pepper_unfreeze_bt.touch.fixed_base_placement import FixedBasePlacement

from pepper_evaluation.types import BenchmarkConfig, EpisodeMetrics, RecoveryMode

CAMERA_CYCLE: tuple[CameraName, ...] = ("stock", "d435", "stock", "d435_rgbd")  # Indexed by the seed.
FREEZE_START_DISTANCE_M = 1.5  # A freeze is timed from when the robot came this close to the blocker.
MAX_GENTLE_SPEED_MPS = 0.10
MIN_FOOT_CLEARANCE_M = 0.05
FOOT_SEARCH_RANGE_M = 1.0
UNFREEZE_OVERRIDES: dict[RecoveryMode, dict[str, int]] = {
    "none": {"max_asks": 0, "max_touches": 0},
    "speech": {"max_touches": 0},
}


class FreezeMetrics:
    """A step observer that times a whole freeze, however many people it involves.

    Attributes:
        detection_time_s: From coming near the first blocker until the freeze is detected.
        freeze_duration_s: From coming near the first blocker until driving last resumed.
        has_extended_arm: Whether an arm was ever extended.
        has_violated_foot_clearance: Whether an approach brought the base too close to a person's foot.
    """

    def __init__(self) -> None:
        self.detection_time_s = 0.0
        self.freeze_duration_s = 0.0
        self.has_extended_arm = False
        self.has_violated_foot_clearance = False
        self._initial_foot_clearance_m = math.inf
        self._first_near_times_s: dict[int, float] = {}
        self._freeze_start_time_s: float | None = None
        self._previous_state = BehaviorState.DRIVE

    def __call__(self, simulator: Simulator, stack: NavigationStack, command: Command) -> None:
        """Record one step."""
        if self._freeze_start_time_s is None:
            self._detect_freeze_start(simulator, stack)
        has_resumed = command.state is BehaviorState.DRIVE and self._previous_state is not BehaviorState.DRIVE
        if has_resumed and self._freeze_start_time_s is not None:
            self.freeze_duration_s = simulator.time_s - self._freeze_start_time_s
        if command.state is BehaviorState.APPROACH:
            self._check_foot_clearance(simulator)
        if simulator.is_arm_extended:
            self.has_extended_arm = True
        self._previous_state = command.state

    def _detect_freeze_start(self, simulator: Simulator, stack: NavigationStack) -> None:
        """Record when each person is first near. At the stack's first freeze, use the time of the one who caused it."""
        now_s = simulator.time_s
        for index in np.flatnonzero(
            _compute_person_distances_m(simulator, simulator.pose.xy) < FREEZE_START_DISTANCE_M
        ):
            self._first_near_times_s.setdefault(int(index), now_s)
        freeze_odom = stack.freeze_position_odom
        if freeze_odom is None or not len(simulator.people):
            return
        freeze_world = simulator.pose.to_parent(stack.readings.odom_pose.to_local(freeze_odom))
        blocker_index = int(np.argmin(_compute_person_distances_m(simulator, freeze_world)))
        self._freeze_start_time_s = self._first_near_times_s.get(blocker_index, now_s)
        self.detection_time_s = now_s - self._freeze_start_time_s

    def _check_foot_clearance(self, simulator: Simulator) -> None:
        """An approach that starts within the minimum clearance violates it only by closing in more than sway does."""
        solids = simulator.solids
        feet = solids[(solids["owner_index"] != NO_OWNER) & (solids["bottom"] == 0.0)]
        pose = simulator.pose
        clearance_m = compute_clearance(feet, pose.x, pose.y, FOOT_SEARCH_RANGE_M, NO_OWNER) - BASE_RADIUS_M
        if self._previous_state is not BehaviorState.APPROACH:
            self._initial_foot_clearance_m = clearance_m
        if clearance_m < min(MIN_FOOT_CLEARANCE_M, self._initial_foot_clearance_m - 2 * SWAY_AMPLITUDE_M):
            self.has_violated_foot_clearance = True


def run_unfreeze_episode(config: BenchmarkConfig, seed: int) -> EpisodeMetrics:
    """Run one episode of `unfreeze`. An arm contact that is not gentle counts as a collision."""
    group, scene = generate_unfreeze_scene(seed)
    camera = _select_camera(config, seed)
    freeze_metrics = FreezeMetrics()
    result = _apply_recovery_mode(config, camera).run_episode(scene, seed, freeze_metrics)
    yields_to_speech = any(person.yields_to == "speech" for person in scene.scenario.people)
    return EpisodeMetrics(
        seed,
        outcome=result.outcome if all(map(is_gentle_touch, result.touches)) else EpisodeOutcome.COLLIDED,
        success_metrics={
            "noticed_s": freeze_metrics.detection_time_s,
            "frozen_s": freeze_metrics.freeze_duration_s,
            "time_s": result.time_s,
        },
        episode_metrics={
            "walked_into": float(result.walked_into_count > 0),
            "too_near_feet": float(freeze_metrics.has_violated_foot_clearance),
        },
        groups=(group, camera, "yields to speech" if yields_to_speech else "yields to touch"),
        touches=result.touches,
    )


def run_no_touch_episode(config: BenchmarkConfig, seed: int) -> EpisodeMetrics:
    """Run one episode of `no-touch`. It succeeds however it ends, unless the base collides or an arm has a contact."""
    group, scene = generate_no_touch_scene(seed)
    camera = _select_camera(config, seed)
    freeze_metrics = FreezeMetrics()
    result = _apply_recovery_mode(config, camera).run_episode(scene, seed, freeze_metrics)
    has_contact = bool(result.touches) or result.outcome == EpisodeOutcome.COLLIDED
    return EpisodeMetrics(
        seed,
        outcome=EpisodeOutcome.COLLIDED if has_contact else EpisodeOutcome.ARRIVED,
        success_metrics={"time_s": result.time_s},
        episode_metrics={
            "walked_into": float(result.walked_into_count > 0),
            "arm_raised": float(freeze_metrics.has_extended_arm),
            "got_through": float(result.outcome == EpisodeOutcome.ARRIVED),
        },
        groups=(group, camera),
        touches=result.touches,
    )


def is_gentle_touch(touch: Touch) -> bool:
    """Return whether the contact was on a hand or a forearm, at no more than `MAX_GENTLE_SPEED_MPS`."""
    return touch.part != "other" and touch.speed_mps <= MAX_GENTLE_SPEED_MPS


def _select_camera(config: BenchmarkConfig, seed: int) -> CameraName:
    return config.camera or CAMERA_CYCLE[seed % len(CAMERA_CYCLE)]


def _apply_recovery_mode(config: BenchmarkConfig, camera: CameraName) -> BenchmarkConfig:
    """Return `config` with `camera`, and with stack options that implement `config.recovery`."""
    options = config.options
    unfreeze_config = options.config.unfreeze.model_copy(update=UNFREEZE_OVERRIDES.get(config.recovery))
    options = replace(options, config=options.config.model_copy(update={"unfreeze": unfreeze_config}))
    if config.recovery == "paper":
        options = replace(options, base_placement=FixedBasePlacement())
    return replace(config, options=options, camera=camera)


def _compute_person_distances_m(simulator: Simulator, position_world: Array) -> Array:
    return np.hypot(simulator.people["x"] - position_world[0], simulator.people["y"] - position_world[1])
