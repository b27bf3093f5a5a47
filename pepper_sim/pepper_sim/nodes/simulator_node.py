"""The built-in simulator behind naoqi_driver2's topics.

The world is stepped at 10 Hz, one period ahead of what is published, and the 50 Hz messages are interpolated between
two steps. A command therefore takes effect in the next period, which is the nominal latency.
"""

from dataclasses import replace
from typing import ClassVar, Literal

import numpy as np
from builtin_interfaces.msg import Time
from pepper_model.geometry.se2 import Pose, Twist, wrap_angle
from pepper_model.robot.base import PERIOD_S
from pepper_model.robot.joints import MOTION_TICKS_PER_PERIOD, STAND_POSITIONS_RAD
from pepper_model.robot.sensors import DEPTH_CAMERAS
from pepper_perception.readings import SensorReadings
from pepper_runtime.command import Command
from pepper_runtime.nodes.common.executor import freeze_gc, run_node
from pepper_runtime.nodes.common.polling import CLOCK_TOPIC
from pepper_runtime.nodes.common.stamps import to_time_message
from pepper_runtime.nodes.common.topic_names import DETECTIONS_TOPIC
from pydantic import Field
from rosgraph_msgs.msg import Clock
from std_msgs.msg import Header

from pepper_interfaces.msg import Detection, Detections
from pepper_sim.nodes.driver_base import DriverNode, DriverParameters
from pepper_sim.physics.parameters import LINK_PRESETS
from pepper_sim.simulator import Simulator

CLOCK_START_S = 100.0  # tf2 interprets a stamp of zero as "the latest"
# Any command that moves the base and every joint compiles all kernels of a step.
WARM_UP_COMMAND = Command(Twist(0.1, 0.0, 0.0), STAND_POSITIONS_RAD + 0.01, needs_detections=True)


class SimulatorParameters(DriverParameters):
    """The simulator's ROS parameters."""

    link_preset: Literal["nominal", "wifi"] = Field(
        default="nominal", alias="conditions", description="The latency and message loss of the link to the robot"
    )


class SimulatorNode(DriverNode[SimulatorParameters]):
    """Runs a `Simulator` in real time. It also publishes simulated detections and, with `use_sim_time`, `/clock`."""

    PARAMETERS = SimulatorParameters
    EXTRA_TOPIC_TYPES: ClassVar = {DETECTIONS_TOPIC: Detections, CLOCK_TOPIC: Clock}
    UNRENDERED_CAMERAS: ClassVar = {"front": "CameraTop", "bottom": "CameraBottom", **DriverNode.UNRENDERED_CAMERAS}

    @property
    def time_s(self) -> float:
        """The simulated time since activation."""
        return self.tick_count * PERIOD_S / MOTION_TICKS_PER_PERIOD

    def prepare(self) -> None:
        """Compile the kernels by stepping a temporary simulator."""
        super().prepare()
        simulator = self._create_simulator()
        simulator.apply_command(WARM_UP_COMMAND)
        readings = simulator.read_sensors()
        self._state_messages.update(Time(), readings.odom_pose, readings.twist, readings.joint_positions)
        freeze_gc()

    def start(self) -> None:
        """Start a new simulation."""
        self.simulator = self._create_simulator()
        self._publishes_clock = self.get_parameter("use_sim_time").value
        self._current_readings = self.simulator.read_sensors()
        self._next_readings = self._current_readings
        self.create_periodic_timer(PERIOD_S / MOTION_TICKS_PER_PERIOD, self._run_tick)
        super().start()

    def _create_simulator(self) -> Simulator:
        preset = LINK_PRESETS[self.config.link_preset]
        # The stack's own step and the transport through ROS already take about one period.
        parameters = replace(preset, latency_s=preset.latency_s - PERIOD_S)
        return Simulator(self._scene, self.config.seed, parameters, DEPTH_CAMERAS[self.config.camera])

    def _run_tick(self) -> None:
        """Run one of ALMotion's cycles and, in the first of each period, step the world."""
        tick_in_period = self.tick_count % MOTION_TICKS_PER_PERIOD
        stamp = self._advance_clock()
        self._read_commands(self.time_s)
        if tick_in_period == 0:
            self._current_readings = self._next_readings
        fraction = tick_in_period / MOTION_TICKS_PER_PERIOD
        self._publish_state(stamp, _interpolate_readings(self._current_readings, self._next_readings, fraction))
        if tick_in_period == 0:
            self._publish_sensors(stamp, self._current_readings)
            self._step_simulator()
        self.tick_count += 1

    def _advance_clock(self) -> Time:
        """Return the stamp of this tick, and publish it on `/clock` if this node is the source of time."""
        if not self._publishes_clock:
            return self.get_stamp()
        stamp = to_time_message(CLOCK_START_S + self.time_s)
        self._publishers_by_topic[CLOCK_TOPIC].publish(Clock(clock=stamp))
        return stamp

    def _step_simulator(self) -> None:
        self._episode_supervisor.update(self.simulator, self._pending_speech)
        command = Command(
            self.motion.velocity,
            self.motion.joint_positions.copy(),
            speech=self._pending_speech,
            needs_detections=self.has_subscribers(DETECTIONS_TOPIC),
        )
        self.simulator.apply_command(command)
        self._next_readings = self.simulator.read_sensors()
        self._pending_speech = ""

    def _publish_sensors(self, stamp: Time, readings: SensorReadings) -> None:
        header = Header(stamp=stamp, frame_id="CameraTop_optical_frame")
        entries = [
            Detection(kind=detection.limb_type, u=detection.u, v=detection.v) for detection in readings.detections or ()
        ]
        self.publish_lazily(DETECTIONS_TOPIC, lambda: Detections(header=header, detections=entries))
        self._publish_slow_sensors(stamp, readings, self.simulator.is_bumper_pressed)
        depth_mm = readings.depth_mm
        if depth_mm is not None:
            self._publish_depth(stamp, readings.depth_camera, lambda: depth_mm)


def _interpolate_readings(start: SensorReadings, end: SensorReadings, fraction: float) -> SensorReadings:
    """Return `start` with the odometry and the joint positions interpolated toward `end`."""
    displacement = np.subtract(end.odom_pose, start.odom_pose)
    displacement[2] = wrap_angle(displacement[2])
    return replace(
        start,
        odom_pose=Pose(*(start.odom_pose + fraction * displacement).tolist()),
        twist=Twist(*(start.twist + fraction * np.subtract(end.twist, start.twist)).tolist()),
        joint_positions=start.joint_positions + fraction * (end.joint_positions - start.joint_positions),
    )


def main() -> None:
    """Run the `simulator` executable."""
    run_node(SimulatorNode)
