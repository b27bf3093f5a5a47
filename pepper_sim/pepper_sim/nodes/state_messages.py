"""Creates the driver's `joint_states`, `/tf` and `odom` messages, and the transform that AMCL would publish."""

import math
from collections.abc import Sequence

import numpy as np
from builtin_interfaces.msg import Time
from geometry_msgs.msg import Point, Quaternion, TransformStamped, Vector3
from nav_msgs.msg import Odometry
from pepper_model.description.link_tree import ROOT_LINK, Link, build_link_tree
from pepper_model.geometry.se2 import IDENTITY_POSE, Pose, Twist, compose_pose
from pepper_model.jit.record import Array
from pepper_model.robot.joints import JOINT_NAMES
from pepper_model.robot.kinematics import compute_torso_frame
from pepper_runtime.inputs.message_conversion import to_seconds
from pepper_runtime.message_fields import build_yaw_quaternion_fields
from pepper_runtime.nodes.common.stamps import to_time_message
from scipy.spatial.transform import Rotation
from sensor_msgs.msg import JointState
from tf2_msgs.msg import TFMessage

TRANSFORM_TOLERANCE_S = 0.3  # AMCL stamps its transform this far in the future
HAND_OPENING_FRACTION = 0.59
UNMODELED_JOINT_POSITIONS = {
    "LHand": HAND_OPENING_FRACTION,
    "RHand": HAND_OPENING_FRACTION,
    "WheelFL": 0.0,
    "WheelFR": 0.0,
    "WheelB": 0.0,
}


class StateMessages:
    """Three messages that are allocated once and updated in place, because creating 84 transforms at 50 Hz is slow.

    Attributes:
        joint_states: All joints, in alphabetical order, so that a consumer must look them up by name.
        odometry: The pose of the torso, as the driver reports it, and the velocity of the base.
        tf: The same pose, and the transform of every link.
    """

    def __init__(self) -> None:
        self.odometry = Odometry(child_frame_id=ROOT_LINK)
        self.odometry.header.frame_id = "odom"
        self._stamp = self.odometry.header.stamp  # one object, shared by all headers

        names = sorted([*JOINT_NAMES, *UNMODELED_JOINT_POSITIONS])
        self.joint_states = JointState(
            name=names,
            position=[UNMODELED_JOINT_POSITIONS.get(name, 0.0) for name in names],
            velocity=[math.nan] * len(names),
            effort=[math.nan] * len(names),
        )
        self.joint_states.header.stamp = self._stamp
        self._message_indices = [names.index(name) for name in JOINT_NAMES]

        links = build_link_tree()
        transforms = [self._create_link_transform(link) for link in links]
        self._root_transform = TransformStamped(header=self.odometry.header, child_frame_id=ROOT_LINK)
        self.tf = TFMessage(transforms=[self._root_transform, *transforms])

        link_index_by_joint = {link.joint_name: index for index, link in enumerate(links)}
        link_indices = [link_index_by_joint[name] for name in JOINT_NAMES]
        self._joint_rotations = [transforms[index].transform.rotation for index in link_indices]
        # A joint's quaternion at angle a is cos(a / 2) times that at angle 0, plus sin(a / 2) times that at angle pi.
        rest_rotations = Rotation.from_euler("xyz", [links[index].rpy_rad for index in link_indices])
        half_turns = Rotation.from_quat([(*links[index].axis, 0.0) for index in link_indices])
        self._quaternions_at_zero = rest_rotations.as_quat()
        self._quaternions_at_pi = (rest_rotations * half_turns).as_quat()

    def update(self, stamp: Time, odom_pose: Pose, twist: Twist, joint_positions: Array) -> None:
        """Write the robot's state into all three messages. `odom_pose` is that of `base_footprint`."""
        self._stamp.sec = stamp.sec
        self._stamp.nanosec = stamp.nanosec
        self._update_joints(joint_positions)
        self._update_torso_pose(odom_pose, joint_positions)
        twist_message = self.odometry.twist.twist
        twist_message.linear.x = twist.vx
        twist_message.linear.y = twist.vy
        twist_message.angular.z = twist.wz

    def _create_link_transform(self, link: Link) -> TransformStamped:
        stamped = TransformStamped(child_frame_id=link.name)
        stamped.header.frame_id = link.parent
        stamped.header.stamp = self._stamp
        _set_position(stamped.transform.translation, link.offset_m)
        _set_quaternion(stamped.transform.rotation, Rotation.from_euler("xyz", link.rpy_rad).as_quat().tolist())
        return stamped

    def _update_joints(self, joint_positions: Array) -> None:
        np.frombuffer(self.joint_states.position)[self._message_indices] = joint_positions
        half_angles = joint_positions[:, None] / 2
        quaternions = np.cos(half_angles) * self._quaternions_at_zero + np.sin(half_angles) * self._quaternions_at_pi
        for rotation, quaternion in zip(self._joint_rotations, quaternions.tolist(), strict=True):
            _set_quaternion(rotation, quaternion)

    def _update_torso_pose(self, odom_pose: Pose, joint_positions: Array) -> None:
        torso_frame_base = np.array(compute_torso_frame(joint_positions))
        offset_odom, *axes_odom = Pose(0.0, 0.0, odom_pose.yaw).to_parent(torso_frame_base)
        position_odom = (offset_odom + np.array((odom_pose.x, odom_pose.y, 0.0))).tolist()
        quaternion = Rotation.from_matrix(np.transpose(axes_odom)).as_quat().tolist()
        _set_position(self.odometry.pose.pose.position, position_odom)
        _set_quaternion(self.odometry.pose.pose.orientation, quaternion)
        _set_position(self._root_transform.transform.translation, position_odom)
        _set_quaternion(self._root_transform.transform.rotation, quaternion)


def create_localization_message(stamp: Time, map_pose: Pose, odom_pose: Pose) -> TFMessage:
    """Return the transform from `map` to `odom` that puts the robot at `map_pose`."""
    odom_origin_map = compose_pose(map_pose, *odom_pose.to_local_pose(IDENTITY_POSE))
    stamped = TransformStamped(child_frame_id="odom")
    stamped.header.frame_id = "map"
    stamped.header.stamp = to_time_message(to_seconds(stamp) + TRANSFORM_TOLERANCE_S)
    _set_position(stamped.transform.translation, (odom_origin_map.x, odom_origin_map.y, 0.0))
    stamped.transform.rotation = Quaternion(**build_yaw_quaternion_fields(odom_origin_map.yaw))
    return TFMessage(transforms=[stamped])


def _set_position(message: Point | Vector3, xyz: Sequence[float]) -> None:
    message.x, message.y, message.z = xyz


def _set_quaternion(message: Quaternion, xyzw: Sequence[float]) -> None:
    message.x, message.y, message.z, message.w = xyzw
