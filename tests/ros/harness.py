"""A simulated Pepper in the test's own process, with the nodes under test as separate processes.

Simulated time advances only inside `run_for` and `wait_until`. The harness also replaces Nav2: it sends the goals, and
publishes a localization without error.
"""

import math
import os
import signal
import subprocess
import sys
import time
from collections import defaultdict
from dataclasses import replace

import numpy as np
import rclpy
import yaml
from ament_index_python.packages import get_package_prefix, get_package_share_path
from composition_interfaces.srv import LoadNode
from diagnostic_msgs.msg import DiagnosticArray
from geometry_msgs.msg import PoseStamped, Twist
from naoqi_bridge_msgs.msg import JointAnglesWithSpeed
from nav2_msgs.action import FollowPath
from nav_msgs.msg import Path
from pepper_bringup.environment import get_process_environment
from pepper_localmap.planning.path_tracker import resample_path
from pepper_model.geometry.se2 import Pose, get_pose
from pepper_model.robot.joints import MOTION_TICK_S
from pepper_runtime.inputs.message_conversion import to_seconds
from pepper_runtime.nodes.common.qos import LATCHED_QOS
from pepper_runtime.nodes.common.stamps import to_time_message
from pepper_sim.nodes.map_messages import create_pose_message
from pepper_sim.nodes.simulator_node import SimulatorNode
from pepper_sim.nodes.state_messages import create_localization_message
from rclpy.action import ActionClient
from rclpy.experimental import EventsExecutor
from rclpy.parameter import Parameter
from std_msgs.msg import String

from pepper_interfaces.action import Unfreeze
from pepper_interfaces.msg import GateState

OPEN_ROOM = {"room": [30, 6], "robot": {"start": [1, 3, 0], "goal": [29, 3]}}
OK = 0
WARN = 1
ERROR = 2
MAX_SLOWDOWN = 10  # a simulator that is this many times slower than real time counts as hung
STARTUP_TIMEOUT_S = 300  # a first start compiles kernels, possibly on a loaded machine
DISCOVERY_DELAY_S = 0.3
RETAINED_OBJECTS = []  # rclpy sometimes crashes while it destroys an executor that has had nodes, so none is destroyed


def create_doorway_scenario(**blocker):
    """Return a room with a wall at x = 4 and a door at y = 2, which a person (with `yields_to`) or an object blocks."""
    walls = [{"type": "box", "pose": [4, y, 0], "size": [0.1, 1.55], "height": 2.4} for y in (0.775, 3.225)]
    scenario = {"room": [7, 4], "robot": {"start": [1.8, 2, 0], "goal": [6, 2]}, "obstacles": walls}
    if "yields_to" in blocker:
        return scenario | {"people": [{"pose": [3.75, 2, 3.14], **blocker}]}
    return scenario | {"obstacles": [*walls, blocker]}


def get_executable_path(package, name):
    return f"{get_package_prefix(package)}/lib/{package}/{name}"


def create_overrides(**values):
    return [Parameter(name, value=value) for name, value in values.items()]


def create_path(points, heading=0.0, frame="map"):
    path = Path(poses=[PoseStamped(pose=create_pose_message(Pose(x, y, heading))) for x, y in points.tolist()])
    path.header.frame_id = frame
    return path


class FaultInjectingSimulator(SimulatorNode):
    """A simulator whose messages a test can change.

    Attributes:
        faults: For each topic, a function that takes a message and returns it modified, or None to drop it.
        clock_error_s: An offset of the stamps, if the simulator does not publish the clock.
        total_tick_count: Like `tick_count`, but no test sets it back.
    """

    def __init__(self, **options):
        self.faults = {}
        self.clock_error_s = 0.0
        self.total_tick_count = 0
        super().__init__(**options)

    def get_stamp(self):
        return to_time_message(to_seconds(super().get_stamp()) + self.clock_error_s)

    def reset_odometry(self, offset_y_m):
        """Make odometry jump, from the very next message on."""

        def apply_offset(readings):
            return replace(readings, odom_pose=readings.odom_pose._replace(y=readings.odom_pose.y + offset_y_m))

        self.simulator.robot.odom.y += offset_y_m
        self._current_readings = apply_offset(self._current_readings)
        self._next_readings = apply_offset(self._next_readings)

    def unsubscribe_from_velocity(self):
        """Behave like a driver that does not read `cmd_vel`."""
        self.destroy_subscription(self._velocity_subscription)
        self._velocity_subscription = self.subscribe_polled(Twist, "unused_cmd_vel", 1)

    def publish_lazily(self, topic, create_message):
        if topic not in self.faults:
            super().publish_lazily(topic, create_message)
            return
        message = self.faults[topic](create_message())
        if message is not None:
            super().publish_lazily(topic, lambda: message)

    def _run_tick(self):
        self.total_tick_count += 1
        super()._run_tick()


class RosHarness:
    """Starts nodes, sends them goals and requests, and records what they publish.

    Attributes:
        driver: The simulator's node.
        node: The test's own node.
        processes: The started processes, by name.
        commands: (simulated time, (vx, vy, wz)) of each message on `cmd_vel`.
        joint_commands: The messages on `joint_angles`.
        speech: The texts on `speech`.
        states: The texts on `navigator/state`.
        diagnostics: The latest (level, message) of each node, by name.
        gate_state: The latest message on `gate/state`.
        is_localized: Whether the transform from `map` to `odom` is published.
    """

    def __init__(self, directory, scenario, use_sim_time=True, **simulator_parameters):
        self.directory = directory
        self.use_sim_time = use_sim_time
        self.processes = {}
        self.commands = []
        self.joint_commands = []
        self.speech = []
        self.states = []
        self.diagnostics = defaultdict(lambda: (None, ""))
        self.gate_state = GateState()
        self.is_localized = True
        self._publishers = {}
        self._action_clients = {}

        scenario_path = directory / "scenario.yaml"
        scenario_path.write_text(yaml.safe_dump(scenario))
        overrides = create_overrides(scenario=str(scenario_path), use_sim_time=use_sim_time, **simulator_parameters)
        self.driver = FaultInjectingSimulator(parameter_overrides=overrides)
        self.node = rclpy.create_node("test")
        self.executor = EventsExecutor()
        RETAINED_OBJECTS.append(self)
        self.executor.add_node(self.driver)
        self.executor.add_node(self.node)

        subscribe = self.node.create_subscription
        subscribe(Twist, "cmd_vel", self._handle_command, 50)
        subscribe(JointAnglesWithSpeed, "joint_angles", self.joint_commands.append, 50)
        subscribe(String, "speech", lambda message: self.speech.append(message.data), 10)
        subscribe(String, "navigator/state", lambda message: self.states.append(message.data), LATCHED_QOS)
        subscribe(GateState, "gate/state", self._handle_gate_state, 10)
        subscribe(DiagnosticArray, "/diagnostics", self._handle_diagnostics, 50)
        self.node.create_timer(0.2, self._publish_localization)
        self.wait_until(lambda: self.driver.is_active, STARTUP_TIMEOUT_S)

    def close(self):
        for process in self.processes.values():
            process.kill()
            process.wait()

    # Processes

    def spawn_node(self, name, package="pepper_runtime", env=None, **parameters):
        command = [get_executable_path(package, name), "--ros-args"]
        for key, value in ({"use_sim_time": self.use_sim_time} | parameters).items():
            command += ["-p", f"{key}:={value}"]
        return self.spawn_process(name, command, (env or os.environ) | get_process_environment(name))

    def restart_node(self, name):
        return self.spawn_process(name, self.processes[name].args, os.environ | get_process_environment(name))

    def spawn_process(self, name, command, env=None):
        self.diagnostics.pop(name, None)
        with (self.directory / f"{name}.log").open("a") as log:
            self.processes[name] = subprocess.Popen(command, stdout=log, stderr=log, env=env)
        return self.processes[name]

    def spawn_dead_man(self, naoqi):
        script_path = get_package_share_path("pepper_bringup") / "dead_man.py"
        self.spawn_process("dead_man", [sys.executable, script_path, naoqi.url])

    def start_stack(self, **navigator_parameters):
        """Start the gate and the navigator, and return the harness once they are ready to drive."""
        self.spawn_node("gate")
        self.spawn_node(
            "navigator", **{"latency_s": 0.1, "touch": True, "recording_limit_mb": 0} | navigator_parameters
        )
        self.wait_until_ready()
        return self

    def wait_until_ready(self, supervisor="navigator"):
        """Wait until the gate and the node that supervises it both report OK."""
        self.wait_until(lambda: self.diagnostics["gate"][0] == self.diagnostics[supervisor][0] == OK, STARTUP_TIMEOUT_S)
        self.run_for(0.6)

    def stop_process(self, name, signal_number=signal.SIGKILL):
        """Send a signal, and return the exit status."""
        process = self.processes[name]
        process.send_signal(signal_number)
        self.wait_until(lambda: process.poll() is not None)
        return process.returncode

    def read_log(self, name):
        return (self.directory / f"{name}.log").read_text()

    def load_component(self, plugin, name="", namespace="", remappings=(), **parameters):
        overrides = create_overrides(use_sim_time=self.use_sim_time, **parameters)
        request = LoadNode.Request(
            package_name="pepper_runtime",
            plugin_name=f"pepper_runtime::{plugin}",
            node_name=name,
            node_namespace=namespace,
            remap_rules=list(remappings),
            parameters=[parameter.to_parameter_msg() for parameter in overrides],
        )
        return self.call_service(LoadNode, "ComponentManager/_container/load_node", request)

    # Time

    @property
    def time_s(self):
        return self.driver.time_s

    def run_for(self, duration_s):
        end_s = self.time_s + duration_s
        self.wait_until(lambda: self.time_s >= end_s, duration_s + 10)

    def wait_until(self, condition, timeout_s=30):
        """Spin until `condition()` is true, and return its value. `timeout_s` is simulated time."""
        start_wall_s = time.monotonic()
        start_tick_count = self.driver.total_tick_count
        while not (result := condition()):
            simulated_s = (self.driver.total_tick_count - start_tick_count) * MOTION_TICK_S
            elapsed_s = max(simulated_s, (time.monotonic() - start_wall_s) / MAX_SLOWDOWN)
            assert elapsed_s < timeout_s, f"timed out after {timeout_s} s; {dict(self.diagnostics)}; {self.states[-8:]}"
            self.executor.spin_once(timeout_sec=0.02)
        return result

    # The robot

    @property
    def simulator(self):
        return self.driver.simulator

    @property
    def speed_mps(self):
        return math.hypot(self.simulator.velocity.vx, self.simulator.velocity.vy)

    @property
    def odom_pose(self):
        return get_pose(self.simulator.robot.odom)

    @property
    def has_collided(self):
        return bool(self.simulator.collision_state.has_collided)

    @property
    def is_commanded(self):
        """Whether the last message on `cmd_vel` was nonzero."""
        return bool(self.commands) and any(self.commands[-1][1])

    @property
    def was_ever_commanded(self):
        return any(any(velocity) for _, velocity in self.commands)

    @property
    def is_arm_extended(self):
        return self.simulator.is_arm_extended

    def measure_stop_time_s(self):
        """Return the time from now until a zero velocity reaches the driver."""
        start_s = self.time_s
        self.wait_until(lambda: not self.is_commanded, 10)
        return self.commands[-1][0] - start_s

    def wait_for_diagnostic(self, name, text):
        """Wait until a node both reports and logs `text`, and return the level."""
        self.wait_until(lambda: text in self.diagnostics[name][1] and text in self.read_log(name))
        return self.diagnostics[name][0]

    # Topics, services and actions

    def get_publisher(self, message_type, topic, qos=10):
        """Return a publisher that has been matched with a subscriber."""
        if topic not in self._publishers:
            self._publishers[topic] = self.node.create_publisher(message_type, topic, qos)
            self.wait_until(self._publishers[topic].get_subscription_count)
            self.run_for(DISCOVERY_DELAY_S)
        return self._publishers[topic]

    def publish_velocity_periodically(self, topic, vx=0.0, vy=0.0, wz=0.0):
        """Publish at 20 Hz until the returned timer is canceled."""
        publisher = self.get_publisher(Twist, topic)
        twist = Twist()
        twist.linear.x = vx
        twist.linear.y = vy
        twist.angular.z = wz
        return self.node.create_timer(0.05, lambda: publisher.publish(twist))

    def collect_messages(self, message_type, topic):
        """Return a list to which every message on `topic` is appended."""
        messages = []
        self.node.create_subscription(message_type, topic, messages.append, 10)
        return messages

    def call_service(self, service_type, name, request=None):
        client = self.node.create_client(service_type, name)
        self.wait_until(client.service_is_ready, 60)
        future = client.call_async(request or service_type.Request())
        self.wait_until(future.done, 150)
        return future.result()

    def create_path_to(self, x, y, heading=0.0, frame="map"):
        """Return a straight path from the robot's true position."""
        return create_path(resample_path(np.array([self.simulator.pose[:2], (x, y)]), 0.05), heading, frame)

    def send_follow_path_goal(self, path, **fields):
        return self.send_goal(FollowPath, "follow_path", FollowPath.Goal(path=path, **fields))

    def start_cruising(self):
        """Send a goal across `OPEN_ROOM`, and return it once the robot has gained speed."""
        goal = self.send_follow_path_goal(self.create_path_to(29, 3))
        self.wait_until(lambda: self.speed_mps > 0.3)
        return goal

    def send_unfreeze_goal(self, **fields):
        """Send an `Unfreeze` goal, by default with a path through the door of the doorway scenario."""
        goal = Unfreeze.Goal(**{"path": self.create_path_to(6, 2)} | fields)
        return self.send_goal(Unfreeze, "navigator/unfreeze", goal)

    def start_reaching(self):
        """Send an `Unfreeze` goal in the doorway scenario, and return it once the arm is extended toward the hand."""
        goal = self.send_unfreeze_goal()
        self.wait_until(lambda: self.gate_state.arm, 120)
        self.run_for(1.2)
        assert self.is_arm_extended
        return goal

    def send_goal(self, action_type, name, goal):
        """Return the goal's handle, with the additional attributes `feedback` (a list) and `result_future`."""
        if name not in self._action_clients:
            self._action_clients[name] = ActionClient(self.node, action_type, name)
            self.wait_until(self._action_clients[name].server_is_ready, 60)
            self.run_for(DISCOVERY_DELAY_S)
        feedback = []
        acceptance = self._action_clients[name].send_goal_async(goal, lambda message: feedback.append(message.feedback))
        self.wait_until(acceptance.done, STARTUP_TIMEOUT_S)
        handle = acceptance.result()
        handle.feedback = feedback
        handle.result_future = handle.get_result_async() if handle.accepted else None
        return handle

    def wait_for_result(self, goal, timeout_s=60):
        self.wait_until(goal.result_future.done, timeout_s)
        return goal.result_future.result().result

    def _handle_command(self, twist):
        self.commands.append((self.time_s, (twist.linear.x, twist.linear.y, twist.angular.z)))

    def _handle_gate_state(self, state):
        self.gate_state = state

    def _handle_diagnostics(self, message):
        for status in message.status:
            self.diagnostics[status.name.strip("/")] = (ord(status.level), status.message)

    def _publish_localization(self):
        if self.driver.is_active and self.is_localized:
            message = create_localization_message(self.driver.get_stamp(), self.simulator.pose, self.odom_pose)
            SimulatorNode.publish_lazily(self.driver, "/tf", lambda: message)  # bypasses a fault on the driver's /tf
