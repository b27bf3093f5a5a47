"""Subscribes to the map, the keep-out mask and the transforms between other frames and the odometry frame."""

from dataclasses import replace
from typing import Any

import numpy as np
from nav_msgs.msg import OccupancyGrid
from pepper_localmap.grid import Grid
from pepper_localmap.static_map import StaticMap
from pepper_model.errors import InputError
from pepper_model.geometry.se2 import IDENTITY_POSE, Pose
from pepper_perception.readings import SensorReadings
from rclpy.duration import Duration
from rclpy.serialization import deserialize_message
from rclpy.time import Time
from tf2_msgs.msg import TFMessage
from tf2_ros import Buffer, TransformException

from pepper_runtime.inputs.message_conversion import parse_planar_pose, to_seconds
from pepper_runtime.nodes.adapters.sensor_subscriber import SensorSubscriber
from pepper_runtime.nodes.common import topics
from pepper_runtime.nodes.common.lifecycle_node import PepperNode
from pepper_runtime.nodes.common.polling import read_latest_message, read_messages
from pepper_runtime.nodes.common.qos import LATCHED_QOS

# Only the driver's /tf message names this link. Deserializing its 83 transforms would take 2 ms, so it is skipped.
DRIVER_TF_MARKER = b"Tibia\0"
TF_AUTHORITY = "pepper-nav"
TRANSFORM_TIMEOUT_S = 3.0
REFRESH_PERIOD_S = 0.25
MIN_OCCUPIED_VALUE = 65  # percent; map_server's default threshold
MAX_STATIONARY_VELOCITY = 0.02  # m/s and rad/s


class MapSubscriber:
    """Keeps a `StaticMap` up to date, and looks up where other frames lie in the odometry frame."""

    def __init__(self, node: PepperNode[Any], sensors: SensorSubscriber, static_map: StaticMap) -> None:
        self._sensors = sensors
        self._static_map = static_map
        self._tf_buffer = Buffer(cache_time=Duration(seconds=TRANSFORM_TIMEOUT_S))
        self._tf_subscription = node.subscribe_polled(*topics.TF, raw=True)
        self._static_tf_subscription = node.subscribe_polled(*topics.TF_STATIC)
        self._map_subscription = node.subscribe_polled(OccupancyGrid, "map", LATCHED_QOS)
        self._mask_subscription = node.subscribe_polled(OccupancyGrid, "keepout_filter_mask", LATCHED_QOS)
        self._pending_map: OccupancyGrid | None = None  # received, but its frame has no transform yet
        self._map_frame = ""
        self._map_origin_odom = IDENTITY_POSE
        self._refresh_time_s = 0.0
        self._origin_cache: dict[str, Pose] = {}

    def add_map_pose(self, readings: SensorReadings, is_map_locked: bool = False) -> SensorReadings:
        """Return `readings` with the pose on the map, computed from the last known transform.

        Args:
            readings: Readings whose `odom_pose` is to be transformed.
            is_map_locked: True while a plan depends on the current map. A new map or mask is then left unread.
        """
        if not 0.0 <= readings.time_s - self._refresh_time_s < REFRESH_PERIOD_S:
            self._update_transforms(readings.time_s)
            # Reading a large map takes longer than a moving robot can go without a control step.
            is_stationary = max(map(abs, readings.twist)) < MAX_STATIONARY_VELOCITY
            self._update_map(may_replace_map=is_stationary and not is_map_locked)
        return replace(readings, map_pose=self._map_origin_odom.to_local_pose(readings.odom_pose))

    def lookup_origin(self, frame: str) -> Pose:
        """Return the pose of `frame` in the odometry frame. The result is cached for up to `REFRESH_PERIOD_S`.

        Raises:
            InputError: If there is no transform, or it is older than `TRANSFORM_TIMEOUT_S`.
        """
        odom_frame = self._sensors.odom_frame
        if frame == odom_frame:
            return IDENTITY_POSE
        if frame not in self._origin_cache:
            self._read_transforms()
            try:
                stamped = self._tf_buffer.lookup_transform(odom_frame, frame, Time())
            except TransformException:
                raise InputError(f"there is no transform from '{frame}' to '{odom_frame}'") from None
            # A static transform has a stamp of zero.
            if 0.0 < to_seconds(stamped.header.stamp) < self._sensors.stamp_s - TRANSFORM_TIMEOUT_S:
                raise InputError(f"the transform from '{frame}' to '{odom_frame}' is stale")
            self._origin_cache[frame] = parse_planar_pose(stamped.transform.translation, stamped.transform.rotation)
        return self._origin_cache[frame]

    def _update_transforms(self, time_s: float) -> None:
        if time_s < self._refresh_time_s:  # the clock ran backwards, and the buffer would reject the older stamps
            self._tf_buffer.clear()
        self._refresh_time_s = time_s
        self._origin_cache.clear()
        self._read_transforms()

    def _read_transforms(self) -> None:
        for message in read_messages(self._static_tf_subscription):
            for transform in message.transforms:
                self._tf_buffer.set_transform_static(transform, TF_AUTHORITY)
        for data in read_messages(self._tf_subscription):
            if DRIVER_TF_MARKER not in data:
                for transform in deserialize_message(data, TFMessage).transforms:
                    self._tf_buffer.set_transform(transform, TF_AUTHORITY)

    def _update_map(self, may_replace_map: bool) -> None:
        """Update the map's origin, and install a new map once its frame has a transform."""
        new_map = None
        if may_replace_map:
            self._pending_map = read_latest_message(self._map_subscription) or self._pending_map
            new_map = self._pending_map
            for mask in read_messages(self._mask_subscription):
                self._static_map.set_keep_out(_parse_occupancy_grid(mask))
        frame = self._map_frame if new_map is None else new_map.header.frame_id
        try:
            self._map_origin_odom = self.lookup_origin(frame) if frame else IDENTITY_POSE
        except InputError:
            return
        if new_map is not None:
            occupancy = _parse_occupancy_grid(new_map)
            has_free_cells = occupancy is not None and not occupancy.cells.all()
            self._static_map.set_map(occupancy if has_free_cells else None)
            self._pending_map = None
            self._map_frame = frame


def _parse_occupancy_grid(message: OccupancyGrid) -> Grid | None:
    """Return the occupied cells, cropped to the known ones. None if no cell is known or the message is malformed."""
    info = message.info
    if len(message.data) != info.width * info.height or not info.resolution > 0:
        return None
    values = np.asarray(message.data).reshape(info.height, info.width)
    is_known = values >= 0
    known_rows = np.flatnonzero(is_known.any(axis=1))
    known_columns = np.flatnonzero(is_known.any(axis=0))
    if not len(known_rows):
        return None
    origin = parse_planar_pose(info.origin.position, info.origin.orientation)
    occupancy = Grid(values >= MIN_OCCUPIED_VALUE, info.resolution, origin)
    return occupancy.extract_window(known_rows[0], known_rows[-1] + 1, known_columns[0], known_columns[-1] + 1)
