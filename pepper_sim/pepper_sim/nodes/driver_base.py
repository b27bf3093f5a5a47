"""Emulates naoqi_driver2's topics, independently of which simulator is behind them."""

from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any, ClassVar, TypeVar

import geometry_msgs.msg
import numpy as np
from builtin_interfaces.msg import Time
from naoqi_bridge_msgs.msg import Bumper, HandTouch, HeadTouch, JointAnglesWithSpeed
from nav_msgs.msg import Odometry
from pepper_model.description.urdf import build_urdf
from pepper_model.jit.record import Array
from pepper_model.robot.sensors import COLOR_CAMERA, Camera, CameraName
from pepper_perception.readings import SensorReadings
from pepper_runtime.nodes.common.lifecycle_node import OK, PepperNode
from pepper_runtime.nodes.common.polling import read_messages
from pepper_runtime.nodes.common.qos import LATCHED_QOS
from pepper_runtime.nodes.common.topic_names import GATE_STATE_TOPIC, LINK_STATE_TOPIC
from pepper_runtime.nodes.common.twists import parse_twist
from pydantic import Field
from sensor_msgs.msg import CameraInfo, Image, Imu, JointState, LaserScan, Range
from std_msgs.msg import Header, String
from tf2_msgs.msg import TFMessage

from pepper_interfaces.msg import GateState, LinkState
from pepper_sim.nodes import sensor_messages
from pepper_sim.nodes.episode_supervisor import EpisodeParameters, EpisodeSupervisor
from pepper_sim.nodes.state_messages import StateMessages, create_localization_message
from pepper_sim.people.yield_planner import plan_yield_path
from pepper_sim.physics.almotion import AlMotion
from pepper_sim.scenarios.scene import DEMO_SCENARIO_PATH, Scene

QUEUE_DEPTH = 10  # the driver's, for every topic
ODOMETRY_CYCLE_TICKS = 10
ODOMETRY_TICKS = (0, 3, 7)  # three in every ten 50 Hz ticks give the driver's 15 Hz
LINK_STATE_PERIOD_TICKS = 25  # robot_link's 2 Hz
INFRARED_CAMERA = "ir"
SONAR_FRAMES = {"sonar/front": "SonarFront_frame", "sonar/back": "SonarBack_frame"}
IMU_FRAMES = {"imu/torso": "base_link", "imu/base": "base_footprint"}
DRIVER_TOPIC_TYPES: dict[str, type] = {
    "laser": LaserScan,
    "odom": Odometry,
    "joint_states": JointState,
    "/tf": TFMessage,
    **dict.fromkeys(SONAR_FRAMES, Range),
    **dict.fromkeys(IMU_FRAMES, Imu),
    "bumper": Bumper,
    "hand_touch": HandTouch,
    "head_touch": HeadTouch,
    LINK_STATE_TOPIC: LinkState,  # on a real robot, robot_link publishes this
}


class DriverParameters(EpisodeParameters):
    """The ROS parameters of both simulated drivers."""

    scenario: str = Field(default="", description="A scenario file or a built-in scenario's name; empty for the demo")
    camera: CameraName = Field(default="stock", description="The depth camera to render")
    dead_man: bool = Field(default=True, description="Simulate the dead-man on the robot")
    publish_localization: bool = Field(
        default=False,
        alias="localise",
        description="Publish `map` to `odom` instead of AMCL, with an error of about 5 cm and 2 degrees",
    )


DriverParametersT = TypeVar("DriverParametersT", bound=DriverParameters)


class DriverNode(PepperNode[DriverParametersT]):
    """The topics of the driver.

    A subclass calls `_read_commands` and `_publish_state`, and increments `tick_count`, in each of ALMotion's 50 Hz
    cycles. It calls `_publish_slow_sensors` once per control period.

    Attributes:
        motion: The simulated ALMotion, which holds the last commands.
        tick_count: The number of ALMotion cycles since activation.
    """

    NAME = "naoqi_driver"
    IS_GAZEBO: ClassVar[bool] = False
    EXTRA_TOPIC_TYPES: ClassVar[dict[str, type]] = {}
    # Cameras that publish black images: the name in the topic, and the prefix of the optical frame.
    UNRENDERED_CAMERAS: ClassVar[dict[str, str]] = {INFRARED_CAMERA: "CameraDepth"}

    def __init__(self, **options: Any) -> None:
        super().__init__(**options)
        self._scene = Scene.from_file(Path(self.config.scenario) if self.config.scenario else DEMO_SCENARIO_PATH)
        topic_types = DRIVER_TOPIC_TYPES | self.EXTRA_TOPIC_TYPES
        for camera_name in ("depth", *self.UNRENDERED_CAMERAS):
            topic_types[f"camera/{camera_name}/image_raw"] = Image
            topic_types[f"camera/{camera_name}/camera_info"] = CameraInfo
        self._publishers_by_topic = {
            topic: self.create_publisher(message_type, topic, QUEUE_DEPTH)
            for topic, message_type in topic_types.items()
        }
        self._description_publisher = self.create_publisher(String, "robot_description", LATCHED_QOS)
        self._episode_supervisor = EpisodeSupervisor(self, self.config, self._scene, self.IS_GAZEBO)

    def prepare(self) -> None:
        """Publish the robot description, and compile the kernels that run when a person first steps aside."""
        scene = self._scene
        self._state_messages = StateMessages()
        plan_yield_path(scene, scene.solids, 0, scene.goal, np.array(scene.scenario.robot.start[:2]))
        self._description_publisher.publish(String(data=build_urdf()))

    def start(self) -> None:
        """Subscribe to the commands."""
        self.motion = AlMotion(self.config.dead_man)
        self.tick_count = 0
        self._velocity_subscription = self.subscribe_polled(geometry_msgs.msg.Twist, "cmd_vel", QUEUE_DEPTH)
        self._joint_subscription = self.subscribe_polled(JointAnglesWithSpeed, "joint_angles", QUEUE_DEPTH)
        self._speech_subscription = self.subscribe_polled(String, "speech", QUEUE_DEPTH)
        self._heartbeat_subscription = self.subscribe_polled(GateState, GATE_STATE_TOPIC, QUEUE_DEPTH)
        self._pending_speech = ""
        self._is_pressed_by_topic = dict.fromkeys(("bumper", "hand_touch"), False)
        self._report_running()

    def has_subscribers(self, topic: str) -> bool:
        """Return whether any node subscribes to one of the driver's topics."""
        return bool(self._publishers_by_topic[topic].get_subscription_count())

    def publish_lazily(self, topic: str, create_message: Callable[[], Any]) -> None:
        """Create and publish a message only if the topic has subscribers, as the driver does."""
        if self.has_subscribers(topic):
            self._publishers_by_topic[topic].publish(create_message())

    def _report_running(self) -> None:
        self.report_status(OK, f"simulating {self._scene.source}")

    def _read_commands(self, time_s: float) -> None:
        """Pass the queued commands and heartbeats to ALMotion, and run one of its cycles."""
        for velocity in read_messages(self._velocity_subscription):
            self.motion.set_velocity(parse_twist(velocity))
        for command in read_messages(self._joint_subscription):
            reference_positions = self.motion.joint_positions if command.relative else None
            self.motion.set_angles(command.joint_names, command.joint_angles, command.speed, reference_positions)
        for speech in read_messages(self._speech_subscription):
            self._pending_speech = speech.data
            self.get_logger().info(f"Pepper says: {speech.data}")
        for heartbeat in read_messages(self._heartbeat_subscription):
            if heartbeat.driver_alive:
                self.motion.record_heartbeat(time_s, heartbeat.arm)
        self.motion.step(time_s)

    def _publish_state(self, stamp: Time, readings: SensorReadings) -> None:
        """Publish the joint states and transforms and, when they are due, odometry and the link's state."""
        messages = self._state_messages
        messages.update(stamp, readings.odom_pose, readings.twist, readings.joint_positions)
        self.publish_lazily("joint_states", lambda: messages.joint_states)
        self.publish_lazily("/tf", lambda: messages.tf)
        if self.tick_count % ODOMETRY_CYCLE_TICKS in ODOMETRY_TICKS:
            self.publish_lazily("odom", lambda: messages.odometry)
        if self.tick_count % LINK_STATE_PERIOD_TICKS == 0 and self.config.dead_man:
            self.publish_lazily(LINK_STATE_TOPIC, LinkState)

    def _publish_slow_sensors(self, stamp: Time, readings: SensorReadings, is_bumper_pressed: bool) -> None:
        """Publish the 10 Hz topics other than depth, and any change of a touch sensor."""

        def create_header(frame: str) -> Header:
            return Header(stamp=stamp, frame_id=frame)

        if self.config.publish_localization:
            self.publish_lazily(
                "/tf", partial(create_localization_message, stamp, readings.map_pose, readings.odom_pose)
            )
        self._publish_touch_change("hand_touch", readings.is_hand_touched)
        self._publish_touch_change("bumper", is_bumper_pressed)
        if readings.scan_ranges_m is not None:
            header = create_header("base_footprint")
            self.publish_lazily("laser", partial(sensor_messages.create_scan_message, header, readings.scan_ranges_m))
        for camera_name, frame in self.UNRENDERED_CAMERAS.items():
            create_pixels = partial(sensor_messages.create_black_pixels, COLOR_CAMERA, camera_name != INFRARED_CAMERA)
            self._publish_image(camera_name, create_header(f"{frame}_optical_frame"), COLOR_CAMERA, create_pixels)
        for (topic, frame), range_m in zip(SONAR_FRAMES.items(), readings.sonar_ranges_m, strict=False):
            self.publish_lazily(topic, partial(sensor_messages.create_sonar_message, create_header(frame), range_m))
        for topic, frame in IMU_FRAMES.items():
            header = create_header(frame)
            self.publish_lazily(topic, partial(sensor_messages.create_imu_message, header, readings.twist.wz))

    def _publish_depth(self, stamp: Time, camera: Camera, create_depth_mm: Callable[[], Array]) -> None:
        self._publish_image("depth", Header(stamp=stamp, frame_id="CameraDepth_optical_frame"), camera, create_depth_mm)

    def _publish_image(
        self, camera_name: str, header: Header, camera: Camera, create_pixels: Callable[[], Array]
    ) -> None:
        """As with the driver, a subscriber to `camera_info` alone does not start a camera."""
        image_topic = f"camera/{camera_name}/image_raw"
        if self.has_subscribers(image_topic):
            info_topic = f"camera/{camera_name}/camera_info"
            self.publish_lazily(info_topic, lambda: sensor_messages.create_camera_info_message(header, camera))
            self.publish_lazily(image_topic, lambda: sensor_messages.create_image_message(header, create_pixels()))

    def _publish_touch_change(self, topic: str, is_pressed: bool) -> None:
        if is_pressed != self._is_pressed_by_topic[topic]:
            self._is_pressed_by_topic[topic] = is_pressed
            self.publish_lazily(topic, partial(DRIVER_TOPIC_TYPES[topic], state=int(is_pressed)))
