"""Optional correction of odometry by scan matching."""

from dataclasses import replace

from pepper_model.errors import InputError
from pepper_model.geometry.se2 import IDENTITY_POSE, compose_pose
from pepper_perception.laser.beams import LaserBeams, update_beams
from pepper_perception.readings import SensorReadings


class OdometryCorrector:
    """Estimates the drift of odometry from each new scan, and applies the latest estimate to all readings."""

    def __init__(self) -> None:
        try:
            from pepper_localmap.localization.scan_matcher import ScanMatcher
        except ModuleNotFoundError as error:
            raise InputError(
                "scan registration needs kiss-icp; in the clone, run: pip install '.[register]'"
            ) from error
        self._scan_matcher = ScanMatcher()
        self._beams = LaserBeams.create()
        self._correction = IDENTITY_POSE

    def correct_odometry(self, readings: SensorReadings) -> SensorReadings:
        """Return `readings` with a corrected `odom_pose`."""
        raw_pose = readings.odom_pose
        if readings.scan_ranges_m is not None and update_beams(readings.scan_ranges_m, self._beams):
            hits_base = self._beams.compute_end_points()[self._beams.is_hit > 0]
            matched_pose = self._scan_matcher.correct_pose(raw_pose, hits_base)
            self._correction = compose_pose(matched_pose, *raw_pose.to_local_pose(IDENTITY_POSE))
        return replace(readings, odom_pose=compose_pose(self._correction, *raw_pose))
