"""Publishes the local map for Nav2's costmaps.

A costmap layer has no interface for removing a point. The clouds are therefore accompanied by a full circle of rays
without hits. At each update the layer applies the last circle and then the last cloud, and so mirrors the local map.
"""

import array
import math
from typing import Any

import numpy as np
from pepper_model.jit.record import Array
from rclpy.publisher import Publisher
from sensor_msgs.msg import LaserScan, PointCloud2, PointField

from pepper_runtime.nodes.common.lifecycle_node import PepperNode
from pepper_runtime.nodes.common.stamps import to_time_message
from pepper_runtime.world_model import WorldModel

CLEARING_RANGE_M = 4.5
CLEARING_RAY_COUNT = 1024  # 2.8 cm apart at that range, so that no 5 cm cell is missed
LOCAL_CLOUD_PERIOD_STEPS = 2
GLOBAL_CLOUD_PERIOD_STEPS = 4
FLOAT32_SIZE = 4  # bytes


class ObstaclePublisher:
    """Publishes `obstacles`, `obstacles/unmapped` and `obstacles/wipe`, each only while it has subscribers."""

    def __init__(self, node: PepperNode[Any], base_frame: str) -> None:
        self._local_publisher = node.create_publisher(PointCloud2, "obstacles", 1)
        self._global_publisher = node.create_publisher(PointCloud2, "obstacles/unmapped", 1)
        self._clearing_publisher = node.create_publisher(LaserScan, "obstacles/wipe", 1)
        fields = [
            PointField(name=axis, offset=FLOAT32_SIZE * index, datatype=PointField.FLOAT32, count=1)
            for index, axis in enumerate("xyz")
        ]
        self._cloud = PointCloud2(height=1, fields=fields, point_step=FLOAT32_SIZE * len(fields), is_dense=True)
        self._clearing_scan = _create_clearing_scan(base_frame)
        self._step_count = 0

    def publish_obstacles(self, world_model: WorldModel, odom_frame: str, stamp_s: float) -> None:
        """Publish the messages that are due. Call once per control step, with the stamp of its readings."""
        self._step_count += 1
        local_map = world_model.local_map
        is_local_due = self._step_count % LOCAL_CLOUD_PERIOD_STEPS == 0
        is_global_due = self._step_count % GLOBAL_CLOUD_PERIOD_STEPS == 1  # never in the same step as the local cloud
        if is_global_due and self._clearing_publisher.get_subscription_count():
            self._clearing_scan.header.stamp = to_time_message(stamp_s)
            self._clearing_publisher.publish(self._clearing_scan)
        if is_local_due and self._local_publisher.get_subscription_count():
            points_odom = np.vstack([local_map.get_obstacle_points(), local_map.virtual_obstacles.get_points()])
            self._publish_cloud(self._local_publisher, points_odom, odom_frame, stamp_s)
        if is_global_due and self._global_publisher.get_subscription_count():
            unmapped_odom = world_model.static_map.filter_unmapped(local_map.get_confirmed_points())
            keep_out_odom = np.insert(world_model.static_map.get_keep_out_boundary(), 2, 0.0, axis=1)
            self._publish_cloud(self._global_publisher, np.vstack([unmapped_odom, keep_out_odom]), odom_frame, stamp_s)

    def _publish_cloud(self, publisher: Publisher, points_odom: Array, odom_frame: str, stamp_s: float) -> None:
        cloud = self._cloud
        cloud.header.stamp = to_time_message(stamp_s)
        cloud.header.frame_id = odom_frame
        cloud.width = len(points_odom)
        cloud.row_step = len(points_odom) * cloud.point_step
        cloud.data = array.array("B", points_odom.astype("<f4").tobytes())
        publisher.publish(cloud)


def _create_clearing_scan(base_frame: str) -> LaserScan:
    scan = LaserScan(angle_increment=math.tau / CLEARING_RAY_COUNT, range_max=2 * CLEARING_RANGE_M)
    scan.angle_max = math.tau - scan.angle_increment
    scan.header.frame_id = base_frame
    scan.ranges = array.array("f", [CLEARING_RANGE_M] * CLEARING_RAY_COUNT)
    return scan
