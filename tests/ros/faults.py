"""Faults for `FaultInjectingSimulator.faults`, shared by the tests and the soak test.

Each fault takes a driver message and returns it modified, or None to drop it.
"""

import array
import math
from itertools import count

import numpy as np

DEPTH_TOPIC = "camera/depth/image_raw"
DEPTH_INFO_TOPIC = "camera/depth/camera_info"


def drop_message(_):
    return None


def create_decimator(factor):
    """Return a fault that passes one message in `factor`."""
    message_indices = count()
    return lambda message: None if next(message_indices) % factor else message


def create_field_setter(**fields):
    """Return a fault that overwrites the given fields."""

    def set_fields(message):
        for name, value in fields.items():
            setattr(message, name, value)
        return message

    return set_fields


def reverse_joint_order(joints):
    return type(joints)(header=joints.header, name=joints.name[::-1], position=joints.position[::-1])


def replace_positions_with_nan(joints):
    return type(joints)(header=joints.header, name=joints.name, position=[math.nan] * len(joints.name))


def inject_invalid_right_ranges(scan):
    """Fill the right laser's 15 beams with values that are not distances."""
    scan.ranges[:15] = array.array("f", [-1.0, math.nan, math.inf, -math.inf, 0.0] * 3)
    return scan


def mask_sunlit_columns(image):
    """Remove the depth of the left four fifths of the image."""
    np.frombuffer(image.data, np.uint16).reshape(image.height, -1)[:, : image.width * 4 // 5] = 0
    return image


def remove_near_depth(image):
    """Remove all depth within 1.5 m, which leaves only the background."""
    depth_mm = np.frombuffer(image.data, np.uint16)
    depth_mm[depth_mm < 1500] = 0
    return image
