"""Converts the driver's topics to `SensorReadings`. Only scans and depth frames wake the node; the rest is polled."""

from collections.abc import Callable
from functools import partial
from typing import Any

from pepper_model.jit.record import Array
from pepper_model.robot.base import HARDWARE_LATENCY_S
from pepper_model.robot.joints import MOTION_TICK_S
from pepper_model.robot.sensors import DEPTH_CAMERAS, CameraName
from pepper_perception.readings import SensorReadings
from pydantic import Field
from rclpy.qos_overriding_options import QoSOverridingOptions
from rclpy.serialization import deserialize_message
from sensor_msgs.msg import CameraInfo, Image, JointState, LaserScan

from pepper_runtime.inputs.joint_history import JOINT_HISTORY_LENGTH
from pepper_runtime.inputs.state_history import StateHistory
from pepper_runtime.inputs.synchronizer import InputSource, SensorSynchronizer
from pepper_runtime.inputs.transform_tree import TransformTree
from pepper_runtime.monitors.sensor_health import SensorHealthConfig
from pepper_runtime.nodes.common import topics
from pepper_runtime.nodes.common.lifecycle_node import PepperNode
from pepper_runtime.nodes.common.parameters import NodeParameters
from pepper_runtime.nodes.common.polling import read_messages
from pepper_runtime.nodes.common.qos import create_best_effort_qos
from pepper_runtime.nodes.common.stamps import STAMP_END_OFFSET, parse_raw_stamp
from pepper_runtime.status import FaultStatus

DEPTH_RETRY_PERIOD_S = MOTION_TICK_S / 2  # for a frame that is newer than the last joint states

ReadingsCallback = Callable[[SensorReadings], object]


class SensorParameters(NodeParameters):
    """The ROS parameters of every node that reads the laser and the depth camera."""

    camera: CameraName = Field(default="stock", description="The depth camera: either stock head, or a D435")
    image_delay_s: float = Field(
        default=0.0, ge=0, le=0.4, description="How much older a camera image is than its stamp, in s"
    )
    base_frame: str = Field(default="base_footprint", description="The frame of the published scans")
    laser_topic: str = Field(
        default=topics.LASER.name, min_length=1, description="The driver's scan, or that of a lidar that replaces it"
    )


class SupervisorParameters(SensorParameters):
    """The ROS parameters of a node that also computes the safe speed for the gate."""

    latency_s: float = Field(
        default=HARDWARE_LATENCY_S, ge=0.05, le=1, description="The delay from sensing to the wheels, in s"
    )


class SensorSubscriber:
    """Subscribes to the driver's sensors for one activation of a node, and feeds a `SensorSynchronizer`.

    Attributes:
        synchronizer: Combines the messages by their stamps.
        history: The robot's configurations of the last seconds.
    """

    def __init__(
        self,
        node: PepperNode[Any],
        health_config: SensorHealthConfig,
        on_scan: ReadingsCallback,
        on_depth: ReadingsCallback | None,
        min_scan_interval_s: float = 0.0,
        use_sonars: bool = False,
    ) -> None:
        """Create the subscriptions.

        Args:
            node: Its parameters must include `SensorParameters`.
            health_config: Gives the timeout of scans and depth frames.
            on_scan: Called with the readings of each new scan.
            on_depth: Called with the readings of each depth frame. If None, use `read_latest_depth` instead.
            min_scan_interval_s: Scans that follow the last one sooner than this are skipped.
            use_sonars: Whether to subscribe to the sonars.
        """
        config: SensorParameters = node.config
        self._node = node
        self._base_frame = config.base_frame
        self._on_scan = on_scan
        self._min_scan_interval_s = min_scan_interval_s
        joint_topic = topics.JOINT_STATES._replace(qos=create_best_effort_qos(JOINT_HISTORY_LENGTH))
        self._joint_subscription = node.subscribe_polled(*joint_topic, raw=True)
        self._odometry_subscription = node.subscribe_polled(*topics.ODOMETRY)
        self._info_subscription = node.subscribe_polled(*topics.DEPTH_INFO, raw=True)
        self._serialized_calibration = b""
        self._sonar_subscriptions = [node.subscribe_polled(*topic) for topic in topics.SONARS] if use_sonars else []
        self._static_tf_subscription = node.subscribe_polled(*topics.TF_STATIC)
        self._static_transforms = TransformTree()
        laser_subscription = node.subscribe(*topics.LASER._replace(name=config.laser_topic), self._handle_scan)
        self._subscribe_to_depth(on_depth)
        topic_names: dict[InputSource, str] = {
            "scan": laser_subscription.topic_name,
            "depth": self._depth_subscription.topic_name,
            "info": self._info_subscription.topic_name,
            "odom": self._odometry_subscription.topic_name,
            "joints": self._joint_subscription.topic_name,
        }
        decode_joints = partial(deserialize_message, message_type=JointState)
        self.history = StateHistory(decode_joints)
        self.synchronizer = SensorSynchronizer(
            topic_names,
            DEPTH_CAMERAS[config.camera],
            config.image_delay_s,
            self._lookup_lidar_pose,
            decode_joints,
            health_config.sensor_timeout_s,
        )

    @property
    def odom_frame(self) -> str:
        """The name of the odometry frame, as the driver gives it."""
        return self.synchronizer.odom_frame

    @property
    def stamp_s(self) -> float:
        """The stamp of the last readings, on the driver's clock."""
        return self.synchronizer.stamp_s

    def read_robot_state(self) -> SensorReadings | None:
        """Return readings with only the current odometry and joints, or None if either is stale."""
        return self.synchronizer.create_readings(self._poll_robot_state())

    def read_latest_depth(self) -> SensorReadings | None:
        """Return the readings of the newest unread depth frame, if any. Only for use without `on_depth`."""
        return self._process_depth(read_messages(self._depth_subscription))

    def read_sonar_ranges(self, now_s: float) -> tuple[float, ...]:
        """Return the front and back ranges in m, or an empty tuple without `use_sonars`."""
        for sonar_index, subscription in enumerate(self._sonar_subscriptions):
            for message in read_messages(subscription):
                self.synchronizer.add_sonar_range(sonar_index, message, now_s)
        return self.synchronizer.get_sonar_ranges(now_s) if self._sonar_subscriptions else ()

    def find_input_fault(self) -> FaultStatus | None:
        """Return a fault that names the first topic that has timed out or whose messages are rejected."""
        return self.synchronizer.find_input_fault(self._poll_robot_state())

    def _subscribe_to_depth(self, on_depth: ReadingsCallback | None) -> None:
        options = QoSOverridingOptions.with_default_policies()
        if on_depth is None:
            self._depth_subscription = self._node.subscribe_polled(*topics.DEPTH, qos_overriding_options=options)
            return
        handle_depth = partial(self._handle_depth, on_depth)
        self._depth_subscription = self._node.subscribe(*topics.DEPTH, handle_depth, qos_overriding_options=options)
        self._depth_retry_timer = self._node.create_periodic_timer(DEPTH_RETRY_PERIOD_S, handle_depth)

    def _handle_scan(self, scan: LaserScan) -> None:
        if not self.synchronizer.should_process_scan(scan, self._min_scan_interval_s):
            return
        readings = self.synchronizer.process_scan(scan, self._poll_robot_state())
        if readings is not None:
            self._on_scan(readings)

    def _handle_depth(self, on_depth: ReadingsCallback, image: Image | None = None) -> None:
        """Process a new frame or, from the retry timer, the frames that still wait for their joint states."""
        readings = self._process_depth([] if image is None else [image])
        if self.synchronizer.pending_images:
            self._depth_retry_timer.reset()
        else:
            self._depth_retry_timer.cancel()
        if readings is not None:
            on_depth(readings)

    def _process_depth(self, images: list[Image]) -> SensorReadings | None:
        now_s = self._poll_robot_state()
        for serialized_info in read_messages(self._info_subscription):
            serialized_calibration = serialized_info[STAMP_END_OFFSET:]
            if serialized_calibration != self._serialized_calibration:
                self._serialized_calibration = serialized_calibration
                self.synchronizer.add_camera_info(deserialize_message(serialized_info, CameraInfo), now_s)
        return self.synchronizer.process_depth(images, now_s)

    def _poll_robot_state(self) -> float:
        """Read the queued joint states and odometry, and return the current time in s."""
        now_s = self._node.get_time_s()
        stamped_joints = [(parse_raw_stamp(data), data) for data in read_messages(self._joint_subscription)]
        if stamped_joints:
            self.synchronizer.add_joint_states(stamped_joints, now_s)
            self.history.add_joint_states(stamped_joints)
        for odometry in read_messages(self._odometry_subscription):
            self.synchronizer.add_odometry(odometry, now_s)
            self.history.add_odometry(odometry)
        return now_s

    def _lookup_lidar_pose(self, frame: str) -> Array:
        for message in read_messages(self._static_tf_subscription):
            self._static_transforms.add_transforms(message)
        return self._static_transforms.lookup_sensor_pose(frame, self._base_frame)
