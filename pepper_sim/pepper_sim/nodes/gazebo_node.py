"""Gazebo behind naoqi_driver2's topics, through `ros_gz_bridge`. Each of Gazebo's steps is one cycle of ALMotion."""

from dataclasses import replace
from functools import partial

import numpy as np
from actuator_msgs.msg import Actuators
from builtin_interfaces.msg import Time
from pepper_model.robot.sensors import DEPTH_CAMERAS
from pepper_perception.readings import SensorReadings
from pepper_runtime.inputs.message_conversion import to_seconds
from pepper_runtime.nodes.common.executor import freeze_gc, run_node
from pepper_runtime.nodes.common.lifecycle_node import DIAGNOSTICS_PERIOD_S, ERROR
from pepper_runtime.nodes.common.polling import read_messages
from ros_gz_interfaces.msg import Contacts
from sensor_msgs.msg import Image, JointState, LaserScan

from pepper_sim.gazebo import bridge_config
from pepper_sim.gazebo.contact_monitor import BASE_SHAPE, HAND_SENSOR_SHAPE
from pepper_sim.gazebo.simulator import GazeboSimulator
from pepper_sim.nodes.driver_base import DriverNode, DriverParameters

DEPTH_TIMEOUT_S = 30.0  # long, because Gazebo is slow to start rendering


class GazeboNode(DriverNode[DriverParameters]):
    """Converts Gazebo's sensors to the driver's topics, and the driver's commands to Gazebo's joint velocities."""

    PARAMETERS = DriverParameters
    IS_GAZEBO = True

    def prepare(self) -> None:
        """Compile the kernels with a temporary simulator."""
        super().prepare()
        readings = self._create_simulator().warm_up_kernels()
        self._state_messages.update(Time(), readings.odom_pose, readings.twist, readings.joint_positions)
        freeze_gc()

    def start(self) -> None:
        """Connect to the bridge's topics."""
        self.simulator = self._create_simulator()
        self._time_without_depth_s = 0.0
        self._velocity_publisher = self.create_scoped_publisher(Actuators, bridge_config.ROBOT_VELOCITY_TOPIC, 1)
        self._actor_publisher = self.create_scoped_publisher(Actuators, bridge_config.ACTOR_POSITION_TOPIC, 1)
        self._laser_subscriptions = [self.subscribe_polled(LaserScan, topic, 1) for topic in bridge_config.LASER_TOPICS]
        self._sonar_subscriptions = [self.subscribe_polled(LaserScan, topic, 1) for topic in bridge_config.SONAR_TOPICS]
        self._contact_subscription = self.subscribe_polled(Contacts, bridge_config.CONTACTS_TOPIC, 20)
        self.subscribe(JointState, bridge_config.JOINT_STATE_TOPIC, 5, self._run_tick)
        self.subscribe(Image, bridge_config.DEPTH_TOPIC, 1, self._handle_depth)
        super().start()

    def check_health(self) -> None:
        """Report missing depth. This counts wall time, because a paused Gazebo also stops the simulated clock."""
        self._time_without_depth_s += DIAGNOSTICS_PERIOD_S
        if self._time_without_depth_s > DEPTH_TIMEOUT_S:
            message = f"no depth image on {bridge_config.DEPTH_TOPIC}: Gazebo is paused, or cannot render"
            self.report_status(ERROR, message)
        else:
            self._report_running()

    def _create_simulator(self) -> GazeboSimulator:
        return GazeboSimulator(self._scene, self.config.seed, DEPTH_CAMERAS[self.config.camera])

    def _run_tick(self, joint_states: JointState) -> None:
        """Run one of ALMotion's cycles for the joint states of one Gazebo step."""
        simulator = self.simulator
        stamp = joint_states.header.stamp
        positions_by_name = dict(zip(joint_states.name, joint_states.position, strict=True))
        readings = simulator.update_joint_state(to_seconds(stamp), positions_by_name)
        self._read_commands(simulator.clock_s)
        self._velocity_publisher.publish(Actuators(velocity=simulator.compute_joint_velocities(self.motion).tolist()))
        self._publish_state(stamp, readings)
        for message in read_messages(self._contact_subscription):
            for contact in message.contacts:
                simulator.handle_contact(contact.collision1.name, contact.collision2.name)
        if simulator.is_step_due:
            self._run_period(stamp, readings)
        self._actor_publisher.publish(Actuators(position=simulator.get_actor_joint_positions().tolist()))
        self.tick_count += 1

    def _run_period(self, stamp: Time, readings: SensorReadings) -> None:
        """Publish the 10 Hz sensors, supervise the episode and move the people."""
        simulator = self.simulator
        for laser_index, subscription in enumerate(self._laser_subscriptions):
            for scan in read_messages(subscription):
                simulator.handle_laser_scan(laser_index, scan.ranges)
        for sonar_index, subscription in enumerate(self._sonar_subscriptions):
            for scan in read_messages(subscription):
                simulator.handle_sonar_scan(sonar_index, scan.ranges)
        readings = replace(
            readings,
            scan_ranges_m=simulator.scan_ranges_m,
            sonar_ranges_m=tuple(simulator.sonar_ranges_m),
            is_hand_touched=simulator.contact_monitor.is_in_contact(HAND_SENSOR_SHAPE),
        )
        self._publish_slow_sensors(stamp, readings, simulator.contact_monitor.is_in_contact(BASE_SHAPE))
        self._episode_supervisor.update(simulator, self._pending_speech)
        simulator.advance_people(bool(self._pending_speech))
        self._pending_speech = ""

    def _handle_depth(self, image: Image) -> None:
        self._time_without_depth_s = 0.0
        stamp = image.header.stamp
        depth_m = np.frombuffer(image.data, np.float32).reshape(image.height, image.width)
        create_depth_mm = partial(self.simulator.convert_depth_image, to_seconds(stamp), depth_m)
        self._publish_depth(stamp, self.simulator.camera, create_depth_mm)


def main() -> None:
    """Run the `gazebo_driver` executable."""
    run_node(GazeboNode)
