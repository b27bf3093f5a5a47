"""The sensor input of one control step."""

from dataclasses import dataclass

from pepper_model.geometry.se2 import Pose, Twist
from pepper_model.jit.record import Array
from pepper_model.robot.sensors import DEPTH_CAMERA, Camera

from pepper_perception.detection.types import Detection


@dataclass(frozen=True)
class SensorReadings:
    """The measurements of one control period.

    Attributes:
        time_s: Time on the robot's clock.
        odom_pose: Pose of the base in the odometry frame.
        map_pose: Pose of the base in the map frame.
        twist: Measured velocity of the base.
        joint_positions: Measured joint positions, in rad, in the order of `JOINT_NAMES`.
        scan_ranges_m: The driver's laser scan, shape (DRIVER_SCAN_SIZE,), or None if no new scan arrived.
        depth_mm: Depth image, shape (height, width), with 0 for invalid pixels, or None if no new image arrived.
        depth_camera: The camera model of `depth_mm`.
        detections: Detected hands and forearms, or None if no new result arrived or no detector is running.
        is_self_filtered: True if the pixels of the robot's own arms have been invalidated in `depth_mm`.
        sonar_ranges_m: The latest front and back sonar ranges, or an empty tuple.
        is_hand_touched: State of the touch sensors on the backs of the hands.
        is_externally_driven: True while another controller commands the base.
        lidar_ranges_m: The 360-degree scan, shape (MERGED_SCAN_SIZE,), if `scan_ranges_m` was derived from a lidar.
    """

    time_s: float
    odom_pose: Pose
    map_pose: Pose
    twist: Twist
    joint_positions: Array
    scan_ranges_m: Array | None = None
    depth_mm: Array | None = None
    depth_camera: Camera = DEPTH_CAMERA
    detections: tuple[Detection, ...] | None = ()
    is_self_filtered: bool = False
    sonar_ranges_m: tuple[float, ...] = ()
    is_hand_touched: bool = False
    is_externally_driven: bool = False
    lidar_ranges_m: Array | None = None
