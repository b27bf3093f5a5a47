"""A ROS node that runs Nav2 in lockstep with the simulator: its clock advances by one period for each command."""

import array
import math
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any, Protocol

import geometry_msgs.msg
import numpy as np
import rclpy
from action_msgs.msg import GoalStatus, GoalStatusArray
from geometry_msgs.msg import PoseStamped, TransformStamped
from lifecycle_msgs.msg import State
from lifecycle_msgs.srv import GetState
from nav2_msgs.action import ComputePathToPose, NavigateToPose
from nav2_msgs.srv import ClearEntireCostmap
from nav_msgs.msg import Odometry
from pepper_model.geometry.se2 import IDENTITY_POSE, ZERO_TWIST, Pose, Twist
from pepper_model.jit.record import Array
from pepper_model.robot.base import PERIOD_S
from pepper_runtime.nodes.common.qos import LATCHED_QOS
from pepper_runtime.nodes.common.stamps import to_time_message
from pepper_runtime.nodes.common.twists import parse_twist
from rclpy.action import ActionClient, ActionServer
from rclpy.action.server import ServerGoalHandle
from rclpy.experimental import EventsExecutor
from rclpy.signals import SignalHandlerOptions
from rclpy.task import Future
from rosgraph_msgs.msg import Clock
from sensor_msgs.msg import PointCloud2, PointField
from servers import COMMAND_TOPIC, Nav2Servers
from std_msgs.msg import Header
from tf2_msgs.msg import TFMessage

# These durations are wall-clock time.
COMMAND_TIMEOUT_S = 2.0  # A period then passes without a command, because Nav2 may be waiting for the clock.
RESPONSE_TIMEOUT_S = 30.0
STARTUP_TIMEOUT_S = 300.0
STARTUP_POLL_PERIOD_S = 0.5
DELAY_BEFORE_GOAL_S = 3 * PERIOD_S
DELAY_AFTER_CANCEL_S = 5 * PERIOD_S

INITIAL_STEP_COUNT = 1000  # tf2 interprets a stamp of zero as "the latest".
BASE_FRAME = "base_footprint"
FLOAT32_BYTES = 4
PUBLISHED_TYPES = {
    "clock": Clock,
    "tf": TFMessage,
    "odom": Odometry,
    "laser_points": PointCloud2,
    "depth_points": PointCloud2,
}


class PathProvider(Protocol):
    """Replaces Nav2's planner server and global costmap."""

    def get_path(self) -> Array | None:
        """Return the path (n, 2) in the map frame, or None if there is none."""

    def handle_costmap_clear(self) -> None:
        """React to the recovery that clears Nav2's costmaps."""


class LockstepBridge:
    """Publishes the simulator's readings to Nav2, serves its planning requests, and receives its commands."""

    def __init__(self, parameter_paths: tuple[Path, ...]) -> None:
        """Start Nav2's servers with these parameter files, and block until they are active."""
        self._servers = Nav2Servers(parameter_paths)
        rclpy.init(signal_handler_options=SignalHandlerOptions.NO)
        node = rclpy.create_node("simulator", enable_rosout=False, start_parameter_services=False)
        self._node = node
        self._executor = EventsExecutor()
        self._executor.add_node(node)
        self._publishers = {
            topic: node.create_publisher(message_type, topic, 10) for topic, message_type in PUBLISHED_TYPES.items()
        }
        node.create_subscription(geometry_msgs.msg.Twist, COMMAND_TOPIC, self._handle_command, 1)
        node.create_subscription(GoalStatusArray, "wait/_action/status", self._handle_wait_status, LATCHED_QOS)
        node.create_service(ClearEntireCostmap, "global_costmap/clear_entirely_global_costmap", self._handle_clear)
        self._planner_server = ActionServer(
            node, ComputePathToPose, "compute_path_to_pose", self._handle_plan_request, result_timeout=5
        )
        self._navigation_client = ActionClient(node, NavigateToPose, "navigate_to_pose")
        self._clear_client = node.create_client(ClearEntireCostmap, "local_costmap/clear_entirely_local_costmap")
        self._step_count = INITIAL_STEP_COUNT
        self._is_wait_behavior_active = False
        self._command: Twist | None = None
        self._path_provider: PathProvider | None = None
        self._wait_for_navigator()

    def publish_step(
        self, odom_pose: Pose, map_pose: Pose, twist: Twist, camera_pose: Pose, clouds_base: dict[str, Array]
    ) -> None:
        """Advance the clock by one period, and publish the readings of that period.

        Args:
            odom_pose: The base in the odometry frame.
            map_pose: The base in the map frame.
            twist: The measured velocity.
            camera_pose: The depth camera in the base frame.
            clouds_base: The points (n, 3) in the base frame, by topic.
        """
        self._step_count += 1
        stamp = to_time_message(self._step_count * PERIOD_S)
        self._publishers["clock"].publish(Clock(clock=stamp))
        origin_x, origin_y = map_pose.to_parent(odom_pose.to_local(IDENTITY_POSE.xy))
        odom_origin_map = Pose(origin_x, origin_y, map_pose.yaw - odom_pose.yaw)
        transforms = [
            _create_transform(Header(stamp=stamp, frame_id="map"), "odom", odom_origin_map),
            _create_transform(Header(stamp=stamp, frame_id="odom"), BASE_FRAME, odom_pose),
            _create_transform(Header(stamp=stamp, frame_id=BASE_FRAME), "camera", camera_pose),
        ]
        self._publishers["tf"].publish(TFMessage(transforms=transforms))
        odometry = Odometry(header=Header(stamp=stamp, frame_id="odom"), child_frame_id=BASE_FRAME)
        odometry.twist.twist.linear.x = twist.vx
        odometry.twist.twist.linear.y = twist.vy
        odometry.twist.twist.angular.z = twist.wz
        self._publishers["odom"].publish(odometry)
        for topic, points_base in clouds_base.items():
            self._publishers[topic].publish(_create_cloud_message(odometry.header, odom_pose.to_parent(points_base)))

    def start_navigation(self, goal_map: Array, path_provider: PathProvider) -> None:
        """Clear the local costmap and send the goal (x, y). Call this after the first `publish_step` of an episode."""
        self._spin_for(DELAY_BEFORE_GOAL_S)
        self._wait_for_response(self._clear_client.call_async(ClearEntireCostmap.Request()))
        self._path_provider = path_provider
        self._command = None
        goal = NavigateToPose.Goal(pose=_create_map_pose(Pose(goal_map[0], goal_map[1], 0.0)))
        self._goal_handle = self._wait_for_response(self._navigation_client.send_goal_async(goal))
        self._result_future = self._goal_handle.get_result_async()

    def wait_for_command(self) -> Twist:
        """Return Nav2's response to the last `publish_step`, or a zero twist if none arrives.

        During Nav2's `Wait` behavior, which sends no commands, the clock runs in real time.
        """
        start_s = time.monotonic()

        def has_responded() -> bool:
            return self._command is not None or self.is_goal_finished

        self._spin_until(lambda: has_responded() or self._is_wait_behavior_active, COMMAND_TIMEOUT_S)
        self._spin_until(has_responded, start_s + PERIOD_S - time.monotonic())
        self._servers.check_running()
        command = self._command
        self._command = None
        return ZERO_TWIST if command is None else command

    @property
    def is_goal_finished(self) -> bool:
        """Whether the navigation goal has a result."""
        return self._result_future.done()

    @property
    def has_goal_failed(self) -> bool:
        """Whether the navigation goal has a result other than success."""
        return self.is_goal_finished and self._result_future.result().status != GoalStatus.STATUS_SUCCEEDED

    def cancel_navigation(self) -> None:
        """Cancel the goal, and wait for its result."""
        self._goal_handle.cancel_goal_async()
        self._wait_for_response(self._result_future)
        self._spin_for(DELAY_AFTER_CANCEL_S)

    def _wait_for_navigator(self) -> None:
        """Publish the clock and the transforms, which the servers need to activate, until bt_navigator is active."""
        state_client = self._node.create_client(GetState, "bt_navigator/get_state")
        deadline_s = time.monotonic() + STARTUP_TIMEOUT_S
        while time.monotonic() < deadline_s:
            self._servers.check_running()
            self.publish_step(IDENTITY_POSE, IDENTITY_POSE, ZERO_TWIST, IDENTITY_POSE, {})
            response = state_client.call_async(GetState.Request())
            self._spin_for(STARTUP_POLL_PERIOD_S)
            is_active = response.done() and response.result().current_state.id == State.PRIMARY_STATE_ACTIVE
            if is_active and self._navigation_client.server_is_ready() and self._clear_client.service_is_ready():
                return
        raise RuntimeError(f"Nav2 did not become active within {STARTUP_TIMEOUT_S} s")

    def _spin_until(self, condition: Callable[[], bool], timeout_s: float) -> None:
        deadline_s = time.monotonic() + timeout_s
        while not condition():
            remaining_s = deadline_s - time.monotonic()
            if remaining_s <= 0.0:
                return
            self._executor.spin_once(timeout_sec=remaining_s)

    def _spin_for(self, duration_s: float) -> None:
        self._spin_until(lambda: False, duration_s)

    def _wait_for_response(self, future: Future) -> Any:  # noqa: ANN401
        self._spin_until(future.done, RESPONSE_TIMEOUT_S)
        if not future.done():
            raise RuntimeError(f"Nav2 did not respond within {RESPONSE_TIMEOUT_S} s")
        return future.result()

    def _handle_command(self, message: geometry_msgs.msg.Twist) -> None:
        self._command = parse_twist(message)

    def _handle_wait_status(self, message: GoalStatusArray) -> None:
        self._is_wait_behavior_active = any(goal.status == GoalStatus.STATUS_EXECUTING for goal in message.status_list)

    def _handle_clear(self, _: object, response: ClearEntireCostmap.Response) -> ClearEntireCostmap.Response:
        assert self._path_provider is not None
        self._path_provider.handle_costmap_clear()
        return response

    def _handle_plan_request(self, goal_handle: ServerGoalHandle) -> ComputePathToPose.Result:
        assert self._path_provider is not None
        result = ComputePathToPose.Result()
        path_map = self._path_provider.get_path()
        if path_map is None:
            goal_handle.abort()
            result.error_code = result.NO_VALID_PATH
            return result
        tangents = np.gradient(path_map, axis=0)
        headings_rad = np.arctan2(tangents[:, 1], tangents[:, 0])
        result.path.header.frame_id = "map"
        result.path.poses = [
            _create_map_pose(Pose(x, y, yaw)) for (x, y), yaw in zip(path_map, headings_rad, strict=True)
        ]
        goal_handle.succeed()
        return result


def _write_pose(position: geometry_msgs.msg.Point, orientation: geometry_msgs.msg.Quaternion, pose: Pose) -> None:
    """Write a planar pose to the two fields of a pose or transform message."""
    position.x = float(pose.x)
    position.y = float(pose.y)
    orientation.z = math.sin(pose.yaw / 2)
    orientation.w = math.cos(pose.yaw / 2)


def _create_transform(header: Header, child_frame: str, pose: Pose) -> TransformStamped:
    message = TransformStamped(header=header, child_frame_id=child_frame)
    _write_pose(message.transform.translation, message.transform.rotation, pose)
    return message


def _create_map_pose(pose: Pose) -> PoseStamped:
    message = PoseStamped()
    message.header.frame_id = "map"
    _write_pose(message.pose.position, message.pose.orientation, pose)
    return message


def _create_cloud_message(header: Header, points: Array) -> PointCloud2:
    fields = [
        PointField(name=axis, offset=FLOAT32_BYTES * index, datatype=PointField.FLOAT32, count=1)
        for index, axis in enumerate("xyz")
    ]
    data = array.array("B", points.astype("<f4").tobytes())
    point_step = FLOAT32_BYTES * len(fields)
    return PointCloud2(header=header, height=1, width=len(points), fields=fields, point_step=point_step, data=data)
