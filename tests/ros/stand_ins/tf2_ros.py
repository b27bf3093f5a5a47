"""Stands in for tf2_ros: the newest level transform between a frame and its parent, either way."""

import math

from geometry_msgs.msg import TransformStamped


class TransformException(Exception):  # noqa: N818
    pass


class Buffer:
    def __init__(self, cache_time):
        self._newest = {}

    def clear(self):
        self._newest.clear()

    def set_transform(self, transform, authority):
        self._newest[transform.header.frame_id, transform.child_frame_id] = transform

    set_transform_static = set_transform

    def lookup_transform(self, target, source, time):
        if (target, source) in self._newest:
            return self._newest[target, source]
        if (source, target) not in self._newest:
            raise TransformException(f"{source} is not connected to {target}")
        forward = self._newest[source, target]
        place, turn = forward.transform.translation, forward.transform.rotation
        yaw, inverse = 2 * math.atan2(turn.z, turn.w), TransformStamped(header=forward.header)
        inverse.transform.translation.x = -place.x * math.cos(yaw) - place.y * math.sin(yaw)
        inverse.transform.translation.y = place.x * math.sin(yaw) - place.y * math.cos(yaw)
        inverse.transform.rotation.z, inverse.transform.rotation.w = -turn.z, turn.w
        return inverse
