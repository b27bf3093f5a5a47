"""The robot's model of its surroundings: integrates sensor readings into the local map and derives a safe speed."""

import numpy as np
from pepper_localmap.mapping.depth_layer import integrate_depth_scan
from pepper_localmap.mapping.egocentric_view import OBSTACLE_RANGE_M, EgocentricView, update_egocentric_view
from pepper_localmap.mapping.invalid_depth_layer import integrate_invalid_regions
from pepper_localmap.mapping.laser_layer import integrate_scan
from pepper_localmap.mapping.local_map import LocalMap
from pepper_localmap.mapping.scratch import MappingScratch
from pepper_localmap.mapping.sonar_layer import MAX_VIRTUAL_POINT_COUNT, SonarState, update_virtual_obstacles
from pepper_localmap.static_map import MapAlignment, StaticMap
from pepper_model.robot.base import BASE_RADIUS_M
from pepper_perception.depth.depth_scan import DepthScan
from pepper_perception.depth.obstacle_extraction import DepthAccumulator, extract_depth_scan
from pepper_perception.laser.beams import LaserBeams
from pepper_perception.laser.lidar_adapter import compute_lidar_points
from pepper_perception.laser.scan_merger import MERGED_SCAN_SIZE
from pepper_perception.readings import SensorReadings
from pepper_policies.safety.speed_limits import (
    SpeedLimit,
    SpeedLimiter,
    compute_possible_person_limit,
    compute_tall_obstacle_distance_m,
    is_depth_slow,
)

from pepper_runtime.config import StackConfig
from pepper_runtime.limit_reasons import format_limit_reason
from pepper_runtime.monitors.sensor_health import (
    ALL_SENSORS,
    Sensor,
    SensorHealthMonitor,
    has_finite_state,
    is_odometry_jump,
)
from pepper_runtime.status import Fault, FaultStatus, StackWarning, Status, WarningStatus

# The sections of `StackConfig` that `WorldModel` reads.
WORLD_MODEL_SECTIONS = ("sensor_health", "tracker", "speed_limits", "base_shield")

UNOBSERVED_OVERLAP_TOLERANCE_M = 0.03  # How far the base may overlap unobserved floor through tracking error alone.


class WorldModel:
    """Owns the local map and what is derived from it. The records are updated in place, and never replaced.

    Attributes:
        static_map: The building's walls and keep-out zones, and their alignment with odometry.
        local_map: Obstacles, observed floor and pedestrian tracks, in the odometry frame.
        egocentric_view: The local map in the base frame, as of the last `update`.
        beams: The last laser scan.
        depth_scan: The last depth frame, reduced to columns.
    """

    def __init__(
        self,
        static_map: StaticMap,
        latency_s: float,
        config: StackConfig | None = None,
        required_sensors: frozenset[Sensor] = ALL_SENSORS,
    ) -> None:
        """Create an empty model. The arguments after `static_map` are described in `StackOptions`."""
        self.static_map = static_map
        self.local_map = LocalMap.create()
        self.egocentric_view = EgocentricView.create()
        self.beams = LaserBeams.create()
        self.depth_scan = DepthScan.create()
        self._config = config or StackConfig()
        self._tracker_config = self._config.tracker.to_record()
        self._has_depth_camera = Sensor.DEPTH in required_sensors
        self._health = SensorHealthMonitor(self._config.sensor_health, required_sensors)
        self._speed_limiter = SpeedLimiter(self._config.speed_limits, self._config.base_shield, latency_s)
        self._depth_accumulator = DepthAccumulator.create()
        self._scratch = MappingScratch.create()
        self._sonar_state = SonarState.create()
        self._lidar_points_odom = np.empty((0, 2))
        self._last_readings: SensorReadings | None = None

    @property
    def camera_pitch_error_rad(self) -> float:
        """The mounting error of the depth camera, as estimated from the floor."""
        return float(self._depth_accumulator.calibration.pitch_error_rad)

    def update(self, readings: SensorReadings) -> FaultStatus | None:
        """Integrate `readings`, and return the fault that forbids motion, if there is one."""
        if not has_finite_state(readings):
            return Status(Fault.NON_FINITE_READING)
        if self._last_readings and is_odometry_jump(self._last_readings, readings, self._config.sensor_health):
            self._clear_map()
            self._health.record_jump(readings.time_s)
        self._last_readings = readings
        self.static_map.set_alignment(MapAlignment(readings.odom_pose, readings.map_pose))
        if not self._has_depth_camera:
            self.local_map.observed_grid.mark_all_observed(readings.odom_pose)
        self._integrate_scan(readings)
        self._integrate_depth(readings)
        self._update_virtual_obstacles(readings)
        self._update_egocentric_view(readings)
        fault = self._health.find_fault(readings.time_s)
        return None if fault is None else Status(fault)

    def compute_speed_limit(self) -> SpeedLimit:
        """Return the speed limit that applies to any controller, as of the last `update`."""
        readings = self._last_readings
        external_velocity = readings.twist if readings and readings.is_externally_driven else None
        return self._speed_limiter.compute_safe_limit(
            self.egocentric_view, self.local_map, self.static_map, self._health.get_depth_quality(), external_velocity
        )

    def compute_speed_beside_people(self) -> float:
        """Return the limit of one rule alone, in m/s: anything tall that is not on the static map may be a person."""
        distance_m = compute_tall_obstacle_distance_m(self.local_map, self.static_map)
        return compute_possible_person_limit(distance_m, self._config.speed_limits).speed_mps

    def mark_footprint_observed(self) -> None:
        """Treat the floor around the base as observed if the base stands on unobserved floor.

        Another controller may have moved it there, and the shield would then allow no motion in any direction.
        """
        if self.egocentric_view.get_nearest_unobserved_range_m() < BASE_RADIUS_M - UNOBSERVED_OVERLAP_TOLERANCE_M:
            self.local_map.observed_grid.reset_start()

    def _clear_map(self) -> None:
        self.local_map.reset()
        self._sonar_state.reset()
        self._lidar_points_odom = np.empty((0, 2))

    def _integrate_scan(self, readings: SensorReadings) -> None:
        if readings.lidar_ranges_m is not None:
            lidar_points_base = compute_lidar_points(readings.lidar_ranges_m, OBSTACLE_RANGE_M)
            self._lidar_points_odom = readings.odom_pose.to_parent(lidar_points_base)
        if readings.scan_ranges_m is None:
            return
        is_new_scan = integrate_scan(
            self.local_map,
            self._scratch,
            readings.scan_ranges_m,
            self.beams,
            readings.odom_pose,
            readings.twist,
            readings.time_s,
            self._tracker_config,
        )
        if is_new_scan:
            self._health.record_scan(readings.time_s)

    def _integrate_depth(self, readings: SensorReadings) -> None:
        if readings.depth_mm is None:
            return
        accumulator = self._depth_accumulator
        depth_scan = self.depth_scan
        extract_depth_scan(readings.depth_mm, readings.depth_camera, readings.joint_positions, accumulator, depth_scan)
        self._health.record_depth_frame(readings.time_s, *accumulator.compute_invalid_fractions(depth_scan))
        if not readings.is_self_filtered:  # A masked arm would be taken for an obstacle that returns no depth.
            integrate_invalid_regions(self.local_map, accumulator.invalid_regions, depth_scan, readings.odom_pose)
        integrate_depth_scan(
            self.local_map, self._scratch, depth_scan, readings.odom_pose, readings.time_s, self._tracker_config
        )

    def _update_virtual_obstacles(self, readings: SensorReadings) -> None:
        """Set the keep-out boundary, sonar echoes and the last lidar scan, which covers the gaps between the lasers."""
        boundary_odom = self.static_map.get_keep_out_boundary(MAX_VIRTUAL_POINT_COUNT - MERGED_SCAN_SIZE)
        update_virtual_obstacles(
            self.local_map,
            self._scratch,
            self._sonar_state,
            np.concatenate([boundary_odom, self._lidar_points_odom]),
            readings.sonar_ranges_m,
            readings.odom_pose,
            readings.time_s,
            self._tracker_config,
        )

    def _update_egocentric_view(self, readings: SensorReadings) -> None:
        update_egocentric_view(
            self.egocentric_view,
            self.local_map,
            readings.odom_pose,
            readings.time_s,
            is_depth_slow(self._health.depth_interval_s, self._config.speed_limits),
            self._tracker_config,
        )


def get_limit_warning(limit: SpeedLimit) -> WarningStatus | None:
    """Return a warning if `limit` is due to slow or invalid depth."""
    return Status(StackWarning.DEGRADED_DEPTH, format_limit_reason(limit.reason)) if limit.is_sensor_degraded else None
