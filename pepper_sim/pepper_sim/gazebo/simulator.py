"""The simulator backend that takes physics and rendering from Gazebo, and adds NAOqi's control and people's behavior.

One Gazebo step is one ALMotion tick. People advance once per control period.
"""

import math
from collections import deque
from collections.abc import Mapping, Sequence
from typing import NamedTuple

import numpy as np
from pepper_model.geometry.se2 import ZERO_TWIST, Pose, Twist, compose_pose, rotate_vector, wrap_angle
from pepper_model.jit.record import Array
from pepper_model.robot.base import MAX_FORWARD_SPEED_MPS, PERIOD_S, apply_acceleration_limits, limit_twist
from pepper_model.robot.joints import BODY_JOINT_INDICES, JOINT_COUNT, JOINT_NAMES, MOTION_TICK_S, STAND_POSITIONS_RAD
from pepper_model.robot.sensors import BEAMS_PER_LASER, LASER_COUNT, SONAR_MAX_RANGE_M, SONAR_X_M, Camera
from pepper_perception.depth.pitch_calibration import compute_calibrated_camera_frame
from pepper_perception.readings import SensorReadings

from pepper_sim.gazebo.actors import ActorPool
from pepper_sim.gazebo.contact_monitor import ROBOT_MODEL, ContactMonitor
from pepper_sim.gazebo.depth_noise import apply_depth_noise
from pepper_sim.physics.almotion import AlMotion
from pepper_sim.physics.base_collisions import is_robot_at_fault
from pepper_sim.physics.parameters import SimulationParameters
from pepper_sim.physics.primitives import SurfaceType
from pepper_sim.physics.robot import ENCODER_NOISE_STD_RAD, integrate_odometry, update_localization
from pepper_sim.physics.world import step_environment
from pepper_sim.scenarios.scene import Scene
from pepper_sim.sensors.range_sensors import apply_sonar_noise, encode_laser_scan
from pepper_sim.simulator_base import SimulatorBase

# The first three joints move the base relative to its start pose. The others are zero in the standing posture.
ACTUATED_JOINT_NAMES = ("slide_x", "slide_y", "turn", *JOINT_NAMES)
JOINT_POSITION_GAIN = 8.0  # In 1/s. It is stable with a command delay of a few ticks.
STATE_HISTORY_LENGTH = 50  # In ticks. It covers the delay of an image that is slow to render.


class _StampedState(NamedTuple):
    stamp_s: float
    pose: Pose
    joint_positions: Array


class GazeboSimulator(SimulatorBase):
    """The state of an episode that runs in Gazebo. The caller transports the messages in both directions.

    Attributes:
        actors: The models of the people.
        contact_monitor: The collisions and touches so far.
        clock_s: Gazebo's time since the start of the first reported step.
        scan_ranges_m: The latest complete laser scan in the driver's layout, or None before the first.
        sonar_ranges_m: The latest front and back sonar ranges.
    """

    def __init__(self, scene: Scene, seed: int, camera: Camera, parameters: SimulationParameters | None = None) -> None:
        super().__init__(scene, seed, parameters or SimulationParameters(), camera)
        self.actors = ActorPool(self)
        self.contact_monitor = ContactMonitor(self, self.actors.person_indices)
        self.touches = self.contact_monitor.touches
        self.clock_s = 0.0
        self.scan_ranges_m: Array | None = None
        self.sonar_ranges_m = [SONAR_MAX_RANGE_M] * len(SONAR_X_M)
        self._start_pose = self.pose
        self._start_stamp_s: float | None = None
        self._commanded_twist = ZERO_TWIST
        self._previous_joint_targets = STAND_POSITIONS_RAD.copy()
        self._state_history = deque([_StampedState(0.0, self.pose, STAND_POSITIONS_RAD)], STATE_HISTORY_LENGTH)
        has_dropout = np.isin(self.solids["surface_type"], (SurfaceType.BLACK, SurfaceType.SUNLIGHT))
        self._dropout_solids = self.solids[has_dropout]
        self._pending_laser_ranges_m: dict[int, Sequence[float]] = {}

    @property
    def is_step_due(self) -> bool:
        """True if Gazebo's clock has reached the people's time, so that `advance_people` must be called."""
        return self.clock_s >= self.time_s - 1e-6

    def warm_up_kernels(self) -> SensorReadings:
        """Compile every kernel, which would otherwise stall an episode. Discard this instance afterward.

        Returns:
            Example readings, with which the caller can warm up its own kernels.
        """
        for tick in range(2):
            readings = self.update_joint_state(tick * MOTION_TICK_S, dict.fromkeys(ACTUATED_JOINT_NAMES, 0.0))
        self.compute_joint_velocities(AlMotion(has_dead_man=False))
        self.advance_people(has_spoken=True)
        for laser in range(LASER_COUNT):
            self.handle_laser_scan(laser, [1.0] * BEAMS_PER_LASER)
        self.handle_sonar_scan(0, [1.0])
        self.handle_contact(f"{ROBOT_MODEL}::sphere-0", "building::wall-0")
        is_robot_at_fault(0.0, 0.0, 1.0, 0.0, PERIOD_S)
        self.convert_depth_image(0.0, np.ones((self.camera.height, self.camera.width), np.float32))
        return readings

    def update_joint_state(self, stamp_s: float, joint_positions_by_name: Mapping[str, float]) -> SensorReadings:
        """Apply one Gazebo step.

        Args:
            stamp_s: Gazebo's time of the step.
            joint_positions_by_name: The position, in m or rad, of each of `ACTUATED_JOINT_NAMES`.

        Returns:
            The odometry, map pose and joint positions that the robot would report, with noise.
        """
        x, y, yaw, *joint_offsets_rad = (joint_positions_by_name[name] for name in ACTUATED_JOINT_NAMES)
        if self._start_stamp_s is None:
            self._start_stamp_s = stamp_s - MOTION_TICK_S
        step_s = stamp_s - self._start_stamp_s - self.clock_s
        self.clock_s = stamp_s - self._start_stamp_s
        pose = compose_pose(self._start_pose, x, y, yaw)
        joint_positions = STAND_POSITIONS_RAD + joint_offsets_rad

        robot = self.robot
        robot["velocity"] = tuple(_estimate_twist(self.pose, pose, step_s))
        robot["pose"] = tuple(pose)
        robot.joint_positions = joint_positions
        integrate_odometry(robot, self.velocity, step_s)
        self._state_history.append(_StampedState(stamp_s, pose, joint_positions))
        self.contact_monitor.record_motion(self.clock_s, pose, joint_positions)
        return SensorReadings(
            time_s=self.clock_s,
            odom_pose=Pose(*robot.odom.item()),
            map_pose=Pose(*np.add(pose, robot.localization_error.item())),
            twist=Twist(*robot.measured_velocity.item()),
            joint_positions=joint_positions + self._rng.normal(0.0, ENCODER_NOISE_STD_RAD, JOINT_COUNT),
        )

    def compute_joint_velocities(self, motion: AlMotion) -> Array:
        """Return the velocities, in m/s and rad/s, of `ACTUATED_JOINT_NAMES` for this tick. Call it once per tick.

        With position commands, an arm would compensate for a late command by exceeding its speed limit.
        """
        command = limit_twist(motion.velocity, MAX_FORWARD_SPEED_MPS)
        twist = apply_acceleration_limits(self._commanded_twist, command, MOTION_TICK_S)
        self._commanded_twist = twist
        midpoint_yaw = self.pose.yaw - self._start_pose.yaw + twist.wz * MOTION_TICK_S / 2
        slide_x_mps, slide_y_mps = rotate_vector(twist.vx, twist.vy, math.cos(midpoint_yaw), math.sin(midpoint_yaw))

        feedforward_radps = (motion.joint_positions - self._previous_joint_targets) / MOTION_TICK_S
        feedback_radps = JOINT_POSITION_GAIN * (self._previous_joint_targets - self.robot.joint_positions)
        velocities_radps = feedforward_radps + feedback_radps
        limited_radps = np.clip(velocities_radps, -motion.joint_speed_limits_radps, motion.joint_speed_limits_radps)
        velocities_radps[BODY_JOINT_INDICES] = limited_radps[BODY_JOINT_INDICES]
        self._previous_joint_targets = motion.joint_positions.copy()
        return np.array([slide_x_mps, slide_y_mps, twist.wz, *velocities_radps])

    def advance_people(self, has_spoken: bool) -> None:
        """Advance the people by one control period, and update the collision state.

        Clearances are computed from the scene's geometry, but contacts come from Gazebo's sensors.

        Args:
            has_spoken: True if the robot spoke during the last period.
        """
        robot = self.robot
        self._update_recorded_people()
        robot.step_count += 1
        update_localization(robot)
        step_environment(self.world, self.solids, self.people)
        robot.previous_pose = robot.pose
        robot.previous_joint_positions = robot.joint_positions
        self.collision_state.has_collided = self.contact_monitor.has_collided
        self.collision_state.has_fallen = self.contact_monitor.has_fallen
        self.collision_state.walked_into_count = self.contact_monitor.walked_into_count
        self.actors.update_targets()
        if has_spoken:
            self._handle_speech()

    def get_actor_joint_positions(self) -> Array:
        """Return the position command, in m and rad, of all joints of the actors for the next tick."""
        period_fraction = min(1.0 + (self.clock_s + MOTION_TICK_S - self.time_s) / PERIOD_S, 1.0)
        return self.actors.interpolate_joint_positions(period_fraction)

    def handle_contact(self, first_name: str, second_name: str) -> None:
        """Process a contact between two collision shapes, given by their full names. A touched person may react."""
        touch = self.contact_monitor.handle_contact(first_name, second_name)
        if touch is not None:
            self._handle_touch(touch.person)

    def handle_laser_scan(self, laser: int, ranges_m: Sequence[float]) -> None:
        """Store the `BEAMS_PER_LASER` true ranges of one laser. Once all lasers have reported, set `scan_ranges_m`."""
        self._pending_laser_ranges_m[laser] = ranges_m
        if len(self._pending_laser_ranges_m) < LASER_COUNT:
            return
        range_sensors = self.world.range_sensors
        for index, pending_ranges_m in self._pending_laser_ranges_m.items():
            first_beam = index * BEAMS_PER_LASER
            range_sensors.true_ranges_m[first_beam : first_beam + BEAMS_PER_LASER] = np.maximum(pending_ranges_m, 0.0)
        self._pending_laser_ranges_m.clear()
        encode_laser_scan(range_sensors, self.robot)
        self.scan_ranges_m = range_sensors.scan.copy()

    def handle_sonar_scan(self, sonar: int, ranges_m: Sequence[float]) -> None:
        """Update one entry of `sonar_ranges_m` from the true ranges of the rays across that sonar's cone."""
        self.sonar_ranges_m[sonar] = apply_sonar_noise(self.robot, float(min(ranges_m)))

    def convert_depth_image(self, stamp_s: float, depth_m: Array) -> Array:
        """Convert Gazebo's noise-free depth image of time `stamp_s` to a noisy uint16 image in millimeters."""
        state = min(self._state_history, key=lambda candidate: abs(candidate.stamp_s - stamp_s))
        pitch_error_rad = self.robot.camera_pitch_error_rad
        camera_frame = compute_calibrated_camera_frame(self.camera, state.joint_positions, pitch_error_rad)
        depth_mm = np.empty(depth_m.shape, np.uint16)
        apply_depth_noise(self.robot, self._dropout_solids, self.camera, state.pose, camera_frame, depth_m, depth_mm)
        return depth_mm


def _estimate_twist(previous_pose: Pose, pose: Pose, duration_s: float) -> Twist:
    """Return the constant twist that moves the base between two nearby poses in `duration_s`."""
    displacement = previous_pose.to_local_pose(pose)
    yaw_change_rad = wrap_angle(displacement.yaw)
    # A small-angle rotation into the base frame at the midpoint of the motion.
    vx, vy = rotate_vector(displacement.x / duration_s, displacement.y / duration_s, 1.0, -yaw_change_rad / 2)
    return Twist(vx, vy, yaw_change_rad / duration_s)
