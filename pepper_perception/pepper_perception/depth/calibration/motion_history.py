"""The recent base poses and joint positions, from which those at the exposure of a delayed image are interpolated."""

import math
from bisect import bisect_left, insort
from operator import attrgetter
from typing import NamedTuple

import numpy as np
from pepper_model.geometry.se2 import Pose
from pepper_model.geometry.se3 import IDENTITY_FRAME, Frame, apply_yaw, compose_frames, invert_frame, translate_frame
from pepper_model.jit.kernel import kernel
from pepper_model.jit.record import Array
from pepper_model.robot.joints import HEAD_PITCH, HEAD_YAW
from pepper_model.robot.kinematics import compute_head_frame

HISTORY_DURATION_S = 0.8  # Covers the largest image delay, and the age of a frame that arrives late.

_get_stamp = attrgetter("stamp_s")


class MotionSample(NamedTuple):
    """The base pose in the odometry frame and the joint positions, in rad, at a stamp."""

    stamp_s: float
    odom_pose: Pose
    joint_positions: Array


class MotionHistory:
    """The samples of the last `HISTORY_DURATION_S`, in the order of their stamps."""

    def __init__(self) -> None:
        self._samples: list[MotionSample] = []

    def add_sample(self, sample: MotionSample) -> None:
        """Insert `sample`. A stamp that precedes the whole duration means a clock reset, and clears the history."""
        samples = self._samples
        if samples and sample.stamp_s < samples[-1].stamp_s - HISTORY_DURATION_S:
            samples.clear()
        index = bisect_left(samples, sample.stamp_s, key=_get_stamp)
        if index < len(samples) and samples[index].stamp_s == sample.stamp_s:
            del samples[index]
        insort(samples, sample, key=_get_stamp)
        while samples[0].stamp_s < samples[-1].stamp_s - HISTORY_DURATION_S:
            del samples[0]

    def interpolate_sample(self, stamp_s: float) -> MotionSample:
        """Return the sample at `stamp_s`, or the nearest one if that is outside the history. It must not be empty."""
        index = min(bisect_left(self._samples, stamp_s, key=_get_stamp), len(self._samples) - 1)
        after = self._samples[index]
        if index == 0 or after.stamp_s <= stamp_s:
            return after
        before = self._samples[index - 1]
        fraction = (stamp_s - before.stamp_s) / (after.stamp_s - before.stamp_s)
        start = before.odom_pose
        end = after.odom_pose
        pose = Pose(
            start.x + fraction * (end.x - start.x),
            start.y + fraction * (end.y - start.y),
            start.yaw + fraction * math.remainder(end.yaw - start.yaw, math.tau),
        )
        return MotionSample(
            stamp_s, pose, before.joint_positions + fraction * (after.joint_positions - before.joint_positions)
        )

    def interpolate_head_pitches(self, stamps_s: Array) -> Array:
        """Return the downward pitch of the head frame relative to the floor, in rad, at each of `stamps_s`."""
        pitches_rad = [_compute_head_pitch(sample.joint_positions) for sample in self._samples]
        return np.interp(stamps_s, [sample.stamp_s for sample in self._samples], pitches_rad)

    def compute_head_travel_rad(self) -> float:
        """Return the larger of the ranges of the head's two joints within the history, or 0 if it is empty."""
        if not self._samples:
            return 0.0
        head_positions = [sample.joint_positions[[HEAD_YAW, HEAD_PITCH]] for sample in self._samples]
        return float(np.ptp(head_positions, axis=0).max())


@kernel
def compute_head_motion(joint_positions: Array, earlier_joint_positions: Array, earlier_base_pose: Pose) -> Frame:
    """Return an earlier head frame in the current one. `earlier_base_pose` is in the current base frame."""
    base_frame = translate_frame(IDENTITY_FRAME, (earlier_base_pose.x, earlier_base_pose.y, 0.0))
    head_frame = compose_frames(
        apply_yaw(base_frame, earlier_base_pose.yaw), compute_head_frame(earlier_joint_positions)
    )
    return compose_frames(invert_frame(compute_head_frame(joint_positions)), head_frame)


@kernel
def _compute_head_pitch(joint_positions: Array) -> float:
    return math.asin(-compute_head_frame(joint_positions).forward[2])
