"""The latest transform of each TF frame, for looking up where a sensor is mounted. It needs no ROS.

pytransform3d's `TransformManager` converts every transform when it is added. For the driver's message of 83 frames
that was measured at 1.3 ms, against 0.015 ms here, and a lookup at 0.05 ms against 0.5 ms. Replay adds 50 messages
and makes 10 lookups per recorded second, so this class is about ten times cheaper.
"""

import numpy as np
from pepper_model.errors import InputError
from pepper_model.jit.record import Array
from scipy.spatial.transform import Rotation

from pepper_runtime.inputs.message_conversion import Message, normalize_frame_id

# A quaternion whose norm is outside this range is corrupt or unset. Any other is normalized.
MIN_QUATERNION_NORM = 0.5
MAX_QUATERNION_NORM = 2.0


class TransformTree:
    """Stores transforms as received, and converts only those on the chain that a lookup follows."""

    def __init__(self) -> None:
        self._transforms_by_child: dict[str, Message] = {}

    def add_transforms(self, message: Message) -> None:
        """Store the transforms of a `TFMessage`. Each replaces the previous one of its child frame."""
        for transform in message.transforms:
            self._transforms_by_child[normalize_frame_id(transform.child_frame_id)] = transform

    def list_frames(self) -> list[str]:
        """Return the sorted names of all parent and child frames."""
        parents = (normalize_frame_id(transform.header.frame_id) for transform in self._transforms_by_child.values())
        return sorted({*self._transforms_by_child, *parents})

    def lookup_pose(self, frame: str, base_frame: str) -> Array | None:
        """Return the homogeneous pose of `frame` in `base_frame`, shape (4, 4), or None if they are not connected."""
        root, pose_in_root = self._compute_pose_in_root(frame)
        base_root, base_pose_in_root = self._compute_pose_in_root(base_frame)
        return np.linalg.solve(base_pose_in_root, pose_in_root) if root == base_root else None

    def lookup_sensor_pose(self, frame: str, base_frame: str) -> Array:
        """Return the same as `lookup_pose`, for a sensor's frame.

        Raises:
            InputError: The frames are not connected. The message continues the name of the sensor's topic.
        """
        pose = self.lookup_pose(frame, base_frame)
        if pose is None:
            raise InputError(f"is in the frame '{frame}'; publish a static transform to that from '{base_frame}'")
        return pose

    def _compute_pose_in_root(self, frame: str) -> tuple[str, Array]:
        """Return the root of `frame` and its pose there. The chain ends at a cycle or at an invalid transform."""
        pose = np.eye(4)
        unvisited = dict(self._transforms_by_child)
        while frame in unvisited:
            stamped_transform = unvisited.pop(frame)
            matrix = _convert_to_matrix(stamped_transform.transform)
            if matrix is None:
                break
            pose = matrix @ pose
            frame = normalize_frame_id(stamped_transform.header.frame_id)
        return frame, pose


def _convert_to_matrix(transform: Message) -> Array | None:
    """Convert a `Transform` to a homogeneous matrix, or to None if it is invalid."""
    translation = transform.translation
    rotation = transform.rotation
    quaternion = np.array((rotation.x, rotation.y, rotation.z, rotation.w))
    matrix = np.eye(4)
    matrix[:3, 3] = translation.x, translation.y, translation.z
    if not (np.isfinite(matrix).all() and MIN_QUATERNION_NORM < np.linalg.norm(quaternion) < MAX_QUATERNION_NORM):
        return None
    matrix[:3, :3] = Rotation.from_quat(quaternion).as_matrix()
    return matrix
