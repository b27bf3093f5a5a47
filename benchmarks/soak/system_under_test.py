"""The nodes as `pepper.launch.py` runs them, with robot_link and the dead-man, on a simulated robot in real time."""

import math
import time
from collections import Counter
from pathlib import Path
from typing import Any

import numpy as np
import yaml
from fake_naoqi import FakeNaoqi
from harness import RosHarness
from pepper_bringup.environment import PRELOADED_COMPONENTS, RESPAWN_DELAY_S
from pepper_model.geometry.se2 import ZERO_TWIST, Twist
from pepper_model.robot.base import LATENCY_S
from pepper_sim.people.motion import assign_waypoints
from pepper_sim.people.yield_planner import YIELD_SPEED_MPS
from pepper_sim.physics.almotion import AlMotion

SCENARIO = yaml.safe_load(Path(__file__).with_name("rooms.yaml").read_text())
DOOR_BLOCKER_INDICES = (0, 1)  # Among the scenario's people.
BLOCKER_RETURN_DISTANCE_M = 4.0  # A blocker returns to the door once the robot is this far from it.
DOOR_POSITION_TOLERANCE_M = 0.1
RESPAWN_CHECK_PERIOD_S = 0.1
MAINTENANCE_PERIOD_S = 1.0
NODE_NAMES = ("gate", "navigator", "perception", "robot_link")


class MonitoredAlMotion(AlMotion):
    """Records when a nonzero velocity was last in effect, whether it was set through the driver or through qi."""

    def __init__(self) -> None:
        super().__init__(has_dead_man=False)
        self._stop_time_s = -math.inf

    def set_velocity(self, twist: Twist) -> None:
        """Set the base velocity, and record the time if it replaces a nonzero one."""
        if self.velocity != ZERO_TWIST:
            self._stop_time_s = time.monotonic()
        super().set_velocity(twist)

    @property
    def last_motion_time_s(self) -> float:
        """The last time on the monotonic clock at which the velocity was nonzero."""
        return self._stop_time_s if self.velocity == ZERO_TWIST else time.monotonic()


class SystemUnderTest(RosHarness):
    """A harness that respawns its processes, as the launch file does.

    Attributes:
        motion: The ALMotion that both the driver and the fake NAOqi command.
        naoqi: The qi session that robot_link and the dead-man connect to.
        expected_exits: The processes that a fault has terminated, until they are respawned.
        crash_counts: The number of unexpected exits of each process.
    """

    def __init__(self, log_directory: Path, seed: int) -> None:
        super().__init__(log_directory, SCENARIO, use_sim_time=False, seed=seed, dead_man=False, localise=True)
        self.is_localized = False  # The simulator publishes its noisy localization in place of the harness's.
        self.motion = MonitoredAlMotion()
        self.naoqi = FakeNaoqi(self._handle_naoqi_call)
        self.driver.motion = self.motion
        self.expected_exits: set[str] = set()
        self.crash_counts: Counter[str] = Counter()
        self._exit_times_s: dict[str, float] = {}

    def start_processes(self) -> None:
        """Start the dead-man and the nodes, and wait until they are ready to drive."""
        self.spawn_dead_man(self.naoqi)
        self.spawn_node("robot_link", "pepper_bringup", nao_port=self.naoqi.port, touch=True)
        self.spawn_node("gate")
        self.spawn_node("container", preload=list(PRELOADED_COMPONENTS), latency_s=LATENCY_S, touch=True)
        self.wait_until_ready()
        self.node.create_timer(RESPAWN_CHECK_PERIOD_S, self._restart_exited_processes)
        self.node.create_timer(MAINTENANCE_PERIOD_S, self._run_maintenance)

    def _handle_naoqi_call(self, method_name: str, *arguments: Any) -> None:
        """Call ALMotion through its class, because a fault may have patched the instance to disconnect the driver."""
        if method_name == "move":
            MonitoredAlMotion.set_velocity(self.motion, Twist(*arguments))
        elif method_name == "setAngles":
            joint_names, angles_rad, speed_fraction = arguments
            AlMotion.set_angles(self.motion, joint_names, angles_rad, speed_fraction, None)

    def _restart_exited_processes(self) -> None:
        for name, process in self.processes.items():
            if process.poll() is None:
                continue
            exit_time_s = self._exit_times_s.setdefault(name, time.monotonic())
            if time.monotonic() - exit_time_s < RESPAWN_DELAY_S:
                continue
            del self._exit_times_s[name]
            if name in self.expected_exits:
                self.expected_exits.remove(name)
            else:
                self.crash_counts[name] += 1
            self.restart_node(name)
            self.diagnostics.clear()

    def _run_maintenance(self) -> None:
        """Trim the message histories, which would grow for the whole run, and block the doors again."""
        for history in (self.commands, self.joint_commands, self.naoqi.calls):
            del history[:-1]
        for person_index in DOOR_BLOCKER_INDICES:
            self._restore_door_blocker(person_index)

    def _restore_door_blocker(self, person_index: int) -> None:
        """Send a person who has yielded back along the same waypoints, once the robot is far from the door."""
        person = self.simulator.people[person_index]
        if person.waypoint_count <= 1 or person.reached_waypoint_count < person.waypoint_count:
            return
        door_position = SCENARIO["people"][person_index]["pose"][:2]
        waypoints = person.waypoints[: person.waypoint_count]
        has_left_door = math.dist(waypoints[-1], door_position) > DOOR_POSITION_TOLERANCE_M
        if has_left_door and math.dist(self.simulator.pose.xy, door_position) > BLOCKER_RETURN_DISTANCE_M:
            return_waypoints = np.vstack([waypoints[:0:-1], door_position])
            assign_waypoints(person, return_waypoints, YIELD_SPEED_MPS, self.simulator.time_s)
