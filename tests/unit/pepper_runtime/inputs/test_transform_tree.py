import math

import pytest
from pepper_model.errors import InputError
from pepper_runtime.inputs.transform_tree import TransformTree
from support.bags import create_tf_message

NO_ROTATION = (0.0, 0.0, 0.0)


def create_tree(*links):
    tree = TransformTree()
    tree.add_transforms(create_tf_message(0.0, *links))
    return tree


def test_lookup_pose_sibling_frames_composes_through_parent():
    tree = create_tree(("/torso", "base", (0, 0, -1), (0, 0, math.pi / 2)), ("torso", "/lidar", (1, 0, 0), NO_ROTATION))
    assert tree.lookup_pose("lidar", "base")[:3, 3] == pytest.approx((0.0, -1.0, 1.0))


def test_lookup_pose_non_finite_transform_returns_none():
    assert create_tree(("base", "lidar", (math.nan, 0, 0), NO_ROTATION)).lookup_pose("lidar", "base") is None


def test_lookup_pose_cycle_terminates():
    tree = create_tree(("a", "b", (1, 0, 0), NO_ROTATION), ("b", "a", (1, 0, 0), NO_ROTATION))
    assert tree.lookup_pose("a", "base") is None


def test_lookup_sensor_pose_unconnected_frame_names_both_frames():
    with pytest.raises(InputError, match=r"'lidar'.*'base'"):
        TransformTree().lookup_sensor_pose("lidar", "base")
