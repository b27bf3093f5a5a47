"""A simulated robot that the test moves, and that only builds a local map."""

import numpy as np
from pepper_localmap.localization.pose_refinement import refine_alignment
from pepper_localmap.mapping.depth_layer import integrate_depth_scan
from pepper_localmap.mapping.laser_layer import integrate_scan
from pepper_localmap.mapping.local_map import LocalMap
from pepper_localmap.mapping.scratch import MappingScratch
from pepper_localmap.planning.global_planner import GlobalPlanner
from pepper_localmap.static_map import MapAlignment, StaticMap
from pepper_localmap.tracking.pedestrian_tracker import TrackerConfig
from pepper_model.geometry.se2 import ZERO_TWIST
from pepper_perception.depth.depth_scan import DepthScan
from pepper_perception.depth.obstacle_extraction import DepthAccumulator, extract_depth_scan
from pepper_perception.laser.beams import LaserBeams
from pepper_runtime.command import Command
from pepper_sim.simulator import Simulator
from support.scenes import DRIFT_FREE_PARAMETERS, create_gaze_positions

BOX = {"type": "box", "pose": (4, 3, 0), "size": (0.4, 0.4), "height": 1.0}


class MappingHarness:
    """Positions that tests give and receive are in the simulator's world frame."""

    def __init__(self, scene):
        self.simulator = Simulator(scene, 0, DRIFT_FREE_PARAMETERS)
        self.local_map = LocalMap.create()
        self.beams = LaserBeams.create()
        self.tracker_config = TrackerConfig().to_record()
        self._scratch = MappingScratch.create()
        self._depth_scan = DepthScan.create()
        self._accumulator = DepthAccumulator.create()

    def run_steps(self, step_count, velocity=ZERO_TWIST, **head_angles):
        """Apply one command for `step_count` periods, and integrate every reading."""
        for _ in range(step_count):
            self.simulator.apply_command(Command(velocity, create_gaze_positions(**head_angles)))
            self.readings = self.simulator.read_sensors()
            self._integrate_readings(self.readings)

    def count_points(self, points_odom, center, radius_m):
        """Return how many of `points_odom` (n, 3) are within `radius_m` of `center`."""
        return int((np.hypot(*(self.to_world(points_odom)[:, :2] - center).T) < radius_m).sum())

    def count_depth_points(self, center, radius_m):
        return self.count_points(self.local_map.depth_points.get_points(), center, radius_m)

    def count_laser_points(self, center, radius_m):
        return self.count_points(self.local_map.laser_points.get_points(), center, radius_m)

    def is_observed(self, x, y):
        points_odom = self.readings.odom_pose.to_parent(self.simulator.pose.to_local(np.array([(x, y)])))
        return self.local_map.observed_grid.is_observed(points_odom)[0]

    def to_world(self, points_odom):
        return self.simulator.pose.to_parent(self.readings.odom_pose.to_local(points_odom))

    def create_planner(self):
        """Return a planner for the scene's goal, at the refined current pose."""
        static_map = StaticMap(self.simulator.scene.map)
        static_map.set_alignment(MapAlignment(self.readings.odom_pose, self.readings.map_pose))
        static_map.set_alignment(refine_alignment(static_map, self.local_map))
        return GlobalPlanner(static_map, self.simulator.scene.goal)

    def _integrate_readings(self, readings):
        pose_odom = readings.odom_pose
        integrate_scan(
            self.local_map,
            self._scratch,
            readings.scan_ranges_m,
            self.beams,
            pose_odom,
            readings.twist,
            readings.time_s,
            self.tracker_config,
        )
        extract_depth_scan(
            readings.depth_mm, readings.depth_camera, readings.joint_positions, self._accumulator, self._depth_scan
        )
        integrate_depth_scan(
            self.local_map, self._scratch, self._depth_scan, pose_odom, readings.time_s, self.tracker_config
        )
