"""Measures the odometry error over the local map's radius, with and without scan registration.

python benchmarks/scan_registration.py DATA
"""

import math
import sys
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

import numpy as np
from pepper_localmap.localization.scan_matcher import ScanMatcher
from pepper_localmap.mapping.point_buffer import MEMORY_RADIUS_M
from pepper_model.geometry.se2 import Pose, wrap_angle
from pepper_model.jit.record import Array
from pepper_model.robot.sensors import BEAM_COS, BEAM_SIN, LASER_MAX_RANGE_M
from pepper_perception.laser.beams import LaserBeams, update_beams
from pepper_runtime.options import StackOptions
from pepper_sim.episodes.runner import create_stack
from pepper_sim.generators.rooms import generate_clutter_scene
from pepper_sim.physics.parameters import SimulationParameters
from pepper_sim.simulator import Simulator

INTEL_RAY_COUNT = 180  # One per degree.
INTEL_FORWARD_RAY_INDEX = 90
INTEL_NO_RETURN_RANGE_M = 80.0
SIMULATED_ROOM_COUNT = 10
STEPS_PER_ROOM = 400


class ScanLog(NamedTuple):
    """The true pose, the odometry and the points (n, 2) in the base frame, for each scan of one run."""

    true_poses: list[Pose]
    odom_poses: list[Pose]
    scans_base: list[Array]


def load_intel_log(data_directory: Path, use_pepper_rays: bool) -> ScanLog:
    """Load the Intel Research Lab log.

    Args:
        data_directory: Contains `laser/intel.npz`.
        use_pepper_rays: Whether to keep only the bearings and the range of Pepper's lasers. Its side lasers also point
            backward, where the log has no rays, so 25 of its 45 rays remain.
    """
    with np.load(data_directory / "laser" / "intel.npz") as archive:
        ranges_m = archive["ranges"]
        true_poses = [Pose(*row) for row in archive["corrected"].tolist()]
        odom_poses = [Pose(*row) for row in archive["odometry"].tolist()]
    if use_pepper_rays:
        ray_indices = np.rint(np.degrees(np.arctan2(BEAM_SIN, BEAM_COS))).astype(int) + INTEL_FORWARD_RAY_INDEX
        ray_indices = ray_indices[(ray_indices >= 0) & (ray_indices < INTEL_RAY_COUNT)]
        max_range_m = LASER_MAX_RANGE_M
    else:
        ray_indices = np.arange(INTEL_RAY_COUNT)
        max_range_m = INTEL_NO_RETURN_RANGE_M
    bearings_rad = np.radians(np.arange(INTEL_RAY_COUNT) - INTEL_FORWARD_RAY_INDEX)
    directions = np.column_stack([np.cos(bearings_rad), np.sin(bearings_rad)])[ray_indices]
    scans_base = [(scan_m[:, None] * directions)[scan_m < max_range_m] for scan_m in ranges_m[:, ray_indices]]
    return ScanLog(true_poses, odom_poses, scans_base)


def simulate_log(seed: int) -> ScanLog:
    """Record every laser scan while Pepper drives through a `clutter` room."""
    simulator = Simulator(generate_clutter_scene(seed), seed, SimulationParameters())
    stack = create_stack(simulator.scene, StackOptions())
    beams = LaserBeams.create()
    log = ScanLog([], [], [])
    for _ in range(STEPS_PER_ROOM):
        readings = simulator.read_sensors()
        if readings.scan_ranges_m is not None and update_beams(readings.scan_ranges_m, beams):
            log.true_poses.append(simulator.pose)
            log.odom_poses.append(readings.odom_pose)
            log.scans_base.append(beams.compute_end_points()[beams.is_hit > 0])
        simulator.apply_command(stack.step(readings))
    return log


def register_scans(log: ScanLog) -> list[Pose]:
    """Return the odometry of `log`, corrected by scan registration."""
    matcher = ScanMatcher()
    return [matcher.correct_pose(pose, scan) for pose, scan in zip(log.odom_poses, log.scans_base, strict=True)]


def iter_pose_errors(true_poses: list[Pose], estimated_poses: list[Pose]) -> Iterator[tuple[float, float]]:
    """Yield the relative pose error, in m and in degrees, over every path segment of length `MEMORY_RADIUS_M`."""
    displacements_m = np.diff(np.array(true_poses)[:, :2], axis=0)
    path_lengths_m = np.cumsum([0.0, *np.hypot(*displacements_m.T)])
    end_indices = np.searchsorted(path_lengths_m, path_lengths_m + MEMORY_RADIUS_M)
    for start_index, end_index in enumerate(end_indices):
        if end_index < len(true_poses):
            true_motion = true_poses[start_index].to_local_pose(true_poses[end_index])
            estimated_motion = estimated_poses[start_index].to_local_pose(estimated_poses[end_index])
            error = true_motion.to_local_pose(estimated_motion)
            yield math.hypot(error.x, error.y), abs(math.degrees(wrap_angle(error.yaw)))


def format_errors(errors: list[tuple[float, float]]) -> str:
    """Return the median and the 90th percentile of the errors from `iter_pose_errors`."""
    percentiles = np.percentile(errors, (50, 90), axis=0)
    return "; ".join(f"{error_m:.2f} m, {error_deg:.1f}°" for error_m, error_deg in percentiles)


def main() -> None:
    """Print a Markdown table of the errors."""
    data_directory = Path(sys.argv[1])
    logs_by_name = {
        "Intel log, 180 rays": [load_intel_log(data_directory, use_pepper_rays=False)],
        "Intel log, Pepper's rays": [load_intel_log(data_directory, use_pepper_rays=True)],
        "Simulated Pepper": [simulate_log(seed) for seed in range(SIMULATED_ROOM_COUNT)],
    }
    print("| scans | odometry: median, 90th percentile | registered |\n|---|---|---|")
    for name, logs in logs_by_name.items():
        odometry_errors = [error for log in logs for error in iter_pose_errors(log.true_poses, log.odom_poses)]
        registered_errors = [error for log in logs for error in iter_pose_errors(log.true_poses, register_scans(log))]
        print(f"| {name} | {format_errors(odometry_errors)} | {format_errors(registered_errors)} |")


if __name__ == "__main__":
    main()
