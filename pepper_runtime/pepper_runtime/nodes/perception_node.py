"""The perception node: merges the driver's scan and the depth image into one standard scan, for AMCL and SLAM."""

import array
from typing import Any

import numpy as np
from pepper_model.geometry.se2 import IDENTITY_POSE
from pepper_model.robot.base import BASE_RADIUS_M
from pepper_perception.depth.depth_scan import MAX_DEPTH_RANGE_M, DepthScan
from pepper_perception.depth.obstacle_extraction import DepthAccumulator, extract_depth_scan
from pepper_perception.laser.beams import LaserBeams, update_beams
from pepper_perception.laser.lidar_adapter import NO_RETURN_RANGE_M
from pepper_perception.laser.scan_merger import (
    MERGED_SCAN_INCREMENT_RAD,
    MERGED_SCAN_MIN_ANGLE_RAD,
    MERGED_SCAN_SIZE,
    merge_depth_scan,
    write_laser_beams,
)
from pepper_perception.readings import SensorReadings
from sensor_msgs.msg import LaserScan

from pepper_runtime.kernel_warmup import create_synthetic_readings
from pepper_runtime.message_fields import build_scan_fields
from pepper_runtime.monitors.sensor_health import SensorHealthConfig
from pepper_runtime.nodes.adapters.sensor_subscriber import SensorParameters, SensorSubscriber
from pepper_runtime.nodes.common.executor import freeze_gc, run_node
from pepper_runtime.nodes.common.lifecycle_node import ERROR, OK, PepperNode
from pepper_runtime.nodes.common.stamps import to_time_message
from pepper_runtime.timed_value import TimedValue

MIN_SCAN_INTERVAL_S = 0.25  # localization needs no higher rate
DEPTH_SCAN_TIMEOUT_S = 0.6
MIN_RANGE_M = BASE_RADIUS_M / 2
MAX_RANGE_M = MAX_DEPTH_RANGE_M + 1.0  # depth is limited along the camera's axis, so oblique rays reach further


class PerceptionNode(PepperNode[SensorParameters]):
    """Publishes `scan` for each new laser scan, with the obstacles of the latest depth frame merged in."""

    NAME = "perception"
    PARAMETERS = SensorParameters

    def __init__(self, **options: Any) -> None:
        super().__init__(**options)
        self._beams = LaserBeams.create()
        self._depth_scan = DepthScan.create()
        self._depth_accumulator = DepthAccumulator.create()
        self._depth_odom_pose = TimedValue(IDENTITY_POSE)  # of the base, when the depth frame was taken
        self._scan_publisher = self.create_publisher(LaserScan, "scan", 5)
        fields = build_scan_fields(MERGED_SCAN_SIZE, MERGED_SCAN_MIN_ANGLE_RAD, MERGED_SCAN_INCREMENT_RAD, MAX_RANGE_M)
        self._scan = LaserScan(**fields | {"range_min": MIN_RANGE_M})
        self._scan.header.frame_id = self.config.base_frame
        self._scan.ranges = array.array("f", [0.0] * MERGED_SCAN_SIZE)

    def prepare(self) -> None:
        """Compile the kernels."""
        readings = create_synthetic_readings()
        self._update_beams(readings)
        self._update_depth_scan(readings, readings.time_s)
        self._fill_ranges(readings)
        self._depth_odom_pose = TimedValue(IDENTITY_POSE)  # expires the synthetic depth scan
        freeze_gc()

    def start(self) -> None:
        """Subscribe to the sensors."""
        self._sensors = SensorSubscriber(
            self,
            SensorHealthConfig(),
            on_scan=self._handle_scan,
            on_depth=None,
            min_scan_interval_s=MIN_SCAN_INTERVAL_S,
        )

    def check_health(self) -> None:
        """Report a topic that has timed out or is rejected."""
        fault = self._sensors.find_input_fault()
        if fault is None:
            self.report_status(OK, "merging the scan and depth")
        else:
            self.report_status(ERROR, fault.text)

    def _handle_scan(self, readings: SensorReadings) -> None:
        if not self._update_beams(readings):
            return
        self._scan.header.stamp = to_time_message(self._sensors.stamp_s)  # before reading depth changes `stamp_s`
        self._update_depth_scan(self._sensors.read_latest_depth(), readings.time_s)
        self._fill_ranges(readings)
        self._scan_publisher.publish(self._scan)

    def _update_beams(self, readings: SensorReadings) -> bool:
        """Return whether the scan is new, and not a repetition of the last one."""
        return readings.scan_ranges_m is not None and update_beams(readings.scan_ranges_m, self._beams)

    def _update_depth_scan(self, readings: SensorReadings | None, now_s: float) -> None:
        """Extract the obstacles of a new depth frame or, without one, drop those of an expired frame."""
        if readings is not None and readings.depth_mm is not None:
            extract_depth_scan(
                readings.depth_mm,
                readings.depth_camera,
                readings.joint_positions,
                self._depth_accumulator,
                self._depth_scan,
            )
            self._depth_odom_pose.update(readings.odom_pose, now_s)
        elif not self._depth_odom_pose.is_fresh(DEPTH_SCAN_TIMEOUT_S, now_s):
            self._depth_scan.is_hit[:] = 0

    def _fill_ranges(self, readings: SensorReadings) -> None:
        """Write the laser's or the lidar's ranges into the scan message, and merge the depth scan into them."""
        ranges_m = np.frombuffer(self._scan.ranges, np.float32)
        if readings.lidar_ranges_m is None:
            write_laser_beams(self._beams, ranges_m)
        else:
            ranges_m[:] = readings.lidar_ranges_m
            self._scan.range_max = NO_RETURN_RANGE_M
        merge_depth_scan(self._depth_scan, readings.odom_pose.to_local_pose(self._depth_odom_pose.value), ranges_m)


def main() -> None:
    """Run the `perception` executable."""
    run_node(PerceptionNode)
