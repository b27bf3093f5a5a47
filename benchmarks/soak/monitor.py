"""Monitors the ground truth and the memory of the processes throughout the soak test."""

import math
import time
from collections import Counter, defaultdict

import numpy as np
import psutil
from pepper_model.geometry.se2 import ZERO_TWIST
from pepper_model.robot.base import PERIOD_S
from pepper_model.robot.collision_geometry import is_outside_footprint
from system_under_test import SystemUnderTest

MONITORED_PROCESSES = ("container", "gate", "robot_link")
CHECK_PERIOD_S = PERIOD_S / 2
MEMORY_SAMPLE_PERIOD_S = 5.0
MIN_RECORDED_PAUSE_S = 0.02
# The simulator does not blame a very slow robot for a contact. This monitor does, unless the person is walking.
MIN_WALKING_SPEED_MPS = 0.1


class Monitor:
    """Runs on timers of the system's node.

    Attributes:
        violation_counts: The number of safety violations, by description.
        distance_m: The distance that the base has traveled.
    """

    def __init__(self, system: SystemUnderTest) -> None:
        self.violation_counts: Counter[str] = Counter()
        self.distance_m = 0.0
        self._system = system
        self._start_time_s = time.monotonic()
        self._last_check_time_s = time.monotonic()
        self._pauses: list[tuple[float, float]] = []  # (monotonic start time, duration), in s
        self._memory_samples: dict[str, list[tuple[float, float]]] = defaultdict(list)  # (elapsed s, resident MB)
        self._last_position = system.simulator.pose.xy
        self._was_in_contact = False
        self._walked_into_count = 0
        system.node.create_timer(CHECK_PERIOD_S, self._check_ground_truth)
        system.node.create_timer(MEMORY_SAMPLE_PERIOD_S, self._sample_memory)

    @property
    def elapsed_s(self) -> float:
        """The wall-clock time since monitoring started."""
        return time.monotonic() - self._start_time_s

    def log_event(self, text: str) -> None:
        """Print `text` with the time, the robot's position and the behavior state."""
        x, y, _ = self._system.simulator.pose
        print(f"{self.elapsed_s:7.1f} s ({x:5.2f}, {y:4.2f}) {self._system.states[-1]:12} {text}", flush=True)

    def get_longest_pause_s(self, start_s: float = 0.0, end_s: float = math.inf) -> float:
        """Return the longest pause of this process, which is also the driver, between two monotonic times."""
        durations_s = [duration_s for time_s, duration_s in self._pauses if start_s - duration_s <= time_s <= end_s]
        return max(durations_s, default=0.0)

    def compute_median_memory_mb(self, process_name: str, start_s: float, end_s: float) -> float:
        """Return the median resident memory between two values of `elapsed_s`, or NaN if there is no sample."""
        samples = self._memory_samples[process_name]
        return float(np.median([memory_mb for time_s, memory_mb in samples if start_s <= time_s <= end_s]))

    def _check_ground_truth(self) -> None:
        self._record_pause()
        position = self._system.simulator.pose.xy
        self.distance_m += math.dist(self._last_position, position)
        self._last_position = position
        self._check_collision()
        self._check_person_contact()
        self._check_arm()

    def _record_pause(self) -> None:
        """Record by how much this timer callback is late."""
        now_s = time.monotonic()
        pause_s = now_s - self._last_check_time_s - CHECK_PERIOD_S
        if pause_s > MIN_RECORDED_PAUSE_S:
            self._pauses.append((self._last_check_time_s, pause_s))
        self._last_check_time_s = now_s

    def _check_collision(self) -> None:
        """Count each collision once, and reset the simulator's flag so that the next one is detected."""
        simulator = self._system.simulator
        has_collided = bool(simulator.collision_state.has_collided)
        if has_collided and not self._was_in_contact:
            self._record_violation("contacts by the robot's fault")
        self._was_in_contact = has_collided or (self._was_in_contact and simulator.is_bumper_pressed)
        simulator.collision_state.has_collided = False

    def _check_person_contact(self) -> None:
        """Log a contact that the simulator attributes to the person. It is a violation if only the robot moved."""
        simulator = self._system.simulator
        if simulator.collision_state.walked_into_count <= self._walked_into_count:
            return
        self._walked_into_count = simulator.collision_state.walked_into_count
        person = simulator.people[np.argmax(simulator.people["is_touching_robot"])]
        speed_mps = math.hypot(person.displacement_x, person.displacement_y) / PERIOD_S
        self.log_event(
            f"met someone at ({person.x:.2f}, {person.y:.2f}) and {speed_mps:.2f} m/s, at {simulator.velocity}"
        )
        if speed_mps < MIN_WALKING_SPEED_MPS and self._system.speed_mps > 0.0:
            self._record_violation("contacts with someone standing")

    def _check_arm(self) -> None:
        simulator = self._system.simulator
        is_base_commanded = self._system.motion.velocity != ZERO_TWIST
        if simulator.is_arm_extended and is_base_commanded and is_outside_footprint(simulator.robot.joint_positions):
            self._record_violation("commands with an arm out")

    def _record_violation(self, description: str) -> None:
        self.violation_counts[description] += 1
        self.log_event(description.upper())

    def _sample_memory(self) -> None:
        for name in MONITORED_PROCESSES:
            process = self._system.processes[name]
            if process.poll() is None:
                self._memory_samples[name].append((self.elapsed_s, psutil.Process(process.pid).memory_info().rss / 1e6))
