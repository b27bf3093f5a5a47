"""Converts `geometry_msgs/Twist` to the planar `Twist`."""

import geometry_msgs.msg
from pepper_model.geometry.se2 import Twist


def parse_twist(message: geometry_msgs.msg.Twist) -> Twist:
    """Return the planar components of a twist message. They are not checked for NaN."""
    return Twist(message.linear.x, message.linear.y, message.angular.z)
