"""The arm shield: enforces joint, speed and clearance limits on every step of an arm, whatever controls it.

Positions are in the base frame. Joint positions are arrays of shape (JOINT_COUNT,), in rad.
"""

import math
from typing import cast

import numpy as np
from pepper_model.config import Config
from pepper_model.geometry.se2 import clamp
from pepper_model.geometry.se3 import Vector, compute_distance
from pepper_model.jit.kernel import kernel
from pepper_model.jit.record import Array, Record, RecordArray
from pepper_model.robot.collision_geometry import (
    HEAD_LINK,
    LINK_COUNT,
    LINK_RADII_M,
    compute_link_centers,
    compute_self_clearance,
)
from pepper_model.robot.joints import (
    HEAD_PITCH,
    HEAD_YAW,
    HIP_PITCH,
    JOINT_COUNT,
    JOINT_LOWER_LIMITS_RAD,
    JOINT_UPPER_LIMITS_RAD,
    MOTION_TICK_S,
)
from pydantic import Field

# The reach paper's range; negative leans forward. Beyond it, Pepper may tip over.
MIN_HIP_PITCH_RAD = -0.4
MAX_HIP_PITCH_RAD = 0.05
ARC_SPEED_FACTOR = 0.99  # Links move on arcs, so a scaled joint step does not scale their speed exactly.
MIN_SELF_CLEARANCE_M = 0.002


class ArmShieldConfig(Config):
    """Speed limits for every link, by its clearance. The bounds allow only values at least as safe as the defaults."""

    free_speed_mps: float = Field(default=0.6, ge=0.1, le=0.6, description="Link speed in free space, in m/s")
    near_speed_mps: float = Field(default=0.25, ge=0.05, le=0.25, description="Link speed in the near zone, in m/s")
    touch_speed_mps: float = Field(default=0.08, ge=0.02, le=0.08, description="Link speed in the touch zone, in m/s")
    contact_speed_mps: float = Field(
        default=0.05, ge=0.01, le=0.05, description="Link speed in the contact zone, in m/s"
    )
    near_zone_m: float = Field(default=0.5, ge=0.5, le=2.0, description="Extent of the zone around obstacles, in m")
    touch_zone_m: float = Field(
        default=0.06, ge=0.06, le=0.3, description="Extent of the zone around obstacles and the target, in m"
    )
    contact_zone_m: float = Field(
        default=0.015, ge=0.015, le=0.06, description="Extent of the zone around the limb to be touched, in m"
    )
    speed_gradient_per_s: float = Field(
        default=4.0, ge=0.5, le=4.0, description="Increase of link speed with clearance beyond the touch zone, in 1/s"
    )
    keep_out_margin_m: float = Field(
        default=0.025, ge=0.025, le=0.15, description="Clearance from obstacles that must not be touched, in m"
    )


class Capsule(Record):
    """A vertical capsule. One with no height and no radius is a point."""

    x: float
    y: float
    bottom_m: float
    top_m: float
    radius_m: float
    is_touchable: bool


def create_capsules(
    positions_base: Array,
    bottom_m: Array | float,
    top_m: Array | float,
    radius_m: float = 0.0,
    is_touchable: bool = False,
) -> RecordArray[Capsule]:
    """Return one capsule at each of `positions_base` (n, 2 or 3). Heights are scalars or have shape (n,)."""
    capsules = Capsule.create_array(len(positions_base))
    capsules["x"] = positions_base[:, 0]
    capsules["y"] = positions_base[:, 1]
    capsules["bottom_m"] = bottom_m
    capsules["top_m"] = top_m
    capsules["radius_m"] = radius_m
    capsules["is_touchable"] = is_touchable
    return capsules


def concatenate_capsules(*arrays: RecordArray[Capsule]) -> RecordArray[Capsule]:
    """Return the capsules of all `arrays` in one array."""
    capsules = np.concatenate([np.asarray(array) for array in arrays], dtype=Capsule.get_dtype())
    return cast(RecordArray[Capsule], capsules)


@kernel
def get_joint_range(joint: int) -> tuple[float, float]:
    """Return the lower and upper limit of a joint during a reach, in rad."""
    if joint == HIP_PITCH:
        return MIN_HIP_PITCH_RAD, MAX_HIP_PITCH_RAD
    return JOINT_LOWER_LIMITS_RAD[joint], JOINT_UPPER_LIMITS_RAD[joint]


@kernel
def apply_arm_shield(
    commanded: Array,
    proposed: Array,
    arm: int,
    target_base: Vector,
    capsules: RecordArray[Capsule],
    config: ArmShieldConfig,
) -> bool:
    """Reduce `proposed`, in place, to a safe step of one motion tick from `commanded`.

    Args:
        commanded: The last commanded joint positions.
        proposed: The requested joint positions. Modified in place.
        arm: `RIGHT_ARM` or `LEFT_ARM`.
        target_base: The fingertip's target, which the arm approaches slowly.
        capsules: The obstacles.
        config: As a record.

    Returns:
        False if the arm and the hip must not move at all.
    """
    limit_joint_step(commanded, proposed, arm, target_base, capsules, config)
    if _is_step_clear(commanded, proposed, arm, capsules, config):
        return True
    proposed[HIP_PITCH] = commanded[HIP_PITCH]  # Often only the lean violates the clearance.
    limit_joint_step(commanded, proposed, arm, target_base, capsules, config)
    if _is_step_clear(commanded, proposed, arm, capsules, config):
        return True
    _scale_step(commanded, proposed, 0.0)
    return False


@kernel
def limit_joint_step(
    commanded: Array,
    proposed: Array,
    arm: int,
    target_base: Vector,
    capsules: RecordArray[Capsule],
    config: ArmShieldConfig,
) -> None:
    """Apply only the joint and speed limits of `apply_arm_shield`, so that a retracting arm is never stopped."""
    for joint in range(JOINT_COUNT):
        lower_rad, upper_rad = get_joint_range(joint)
        is_finite = math.isfinite(proposed[joint])
        proposed[joint] = clamp(proposed[joint], lower_rad, upper_rad) if is_finite else commanded[joint]
    start_centers = compute_link_centers(commanded, arm)
    end_centers = compute_link_centers(proposed, arm)
    step_fraction = 1.0
    for link in range(HEAD_LINK + 1, LINK_COUNT):
        max_speed_mps = compute_link_speed_mps(start_centers[link], LINK_RADII_M[link], target_base, capsules, config)
        max_step_m = ARC_SPEED_FACTOR * MOTION_TICK_S * max_speed_mps
        step_m = max(compute_distance(start_centers[link], end_centers[link]), 1e-12)
        step_fraction = min(step_fraction, max_step_m / step_m)
    if step_fraction < 1.0:
        _scale_step(commanded, proposed, step_fraction)


@kernel
def compute_link_speed_mps(
    center: Vector, radius_m: float, target_base: Vector, capsules: RecordArray[Capsule], config: ArmShieldConfig
) -> float:
    """Return the speed limit of a link sphere, from its clearance to the capsules and to the target."""
    limb_clearance_m = _compute_capsule_distance_m(center, capsules, True) - radius_m
    if limb_clearance_m < config.contact_zone_m:
        return config.contact_speed_mps
    clearance_m = min(limb_clearance_m, _compute_capsule_distance_m(center, capsules, False) - radius_m)
    max_speed_mps = config.near_speed_mps if clearance_m < config.near_zone_m else config.free_speed_mps
    clearance_m = min(clearance_m, compute_distance(center, target_base) - radius_m)
    speed_mps = config.touch_speed_mps + config.speed_gradient_per_s * (clearance_m - config.touch_zone_m)
    return clamp(speed_mps, config.touch_speed_mps, max_speed_mps)


@kernel
def compute_arm_clearance_m(
    joint_positions: Array, arm: int, capsules: RecordArray[Capsule], is_touchable: bool
) -> float:
    """Return the clearance of the head and one arm from the capsules whose flag equals `is_touchable`."""
    centers = compute_link_centers(joint_positions, arm)
    clearance_m = math.inf
    for link in range(LINK_COUNT):
        distance_m = _compute_capsule_distance_m(centers[link], capsules, is_touchable)
        clearance_m = min(clearance_m, distance_m - LINK_RADII_M[link])
    return clearance_m


@kernel
def _is_step_clear(
    commanded: Array, proposed: Array, arm: int, capsules: RecordArray[Capsule], config: ArmShieldConfig
) -> bool:
    """Return whether a step keeps the required clearances. An arm that is already too near may still move away."""
    self_clearance_m = compute_self_clearance(proposed, arm)
    if self_clearance_m < MIN_SELF_CLEARANCE_M and self_clearance_m < compute_self_clearance(commanded, arm):
        return False
    clearance_m = compute_arm_clearance_m(proposed, arm, capsules, False)
    if clearance_m >= config.keep_out_margin_m:
        return True
    return clearance_m >= compute_arm_clearance_m(commanded, arm, capsules, False)


@kernel
def _scale_step(commanded: Array, proposed: Array, fraction: float) -> None:
    """Scale the step of every joint except the head's, which keeps tracking."""
    for joint in range(JOINT_COUNT):
        if joint != HEAD_YAW and joint != HEAD_PITCH:
            proposed[joint] = commanded[joint] + fraction * (proposed[joint] - commanded[joint])


@kernel
def _compute_capsule_distance_m(point: Vector, capsules: RecordArray[Capsule], is_touchable: bool) -> float:
    distance_m = math.inf
    for index in range(len(capsules)):
        capsule = capsules[index]
        if capsule.is_touchable == is_touchable:
            axis_point = (capsule.x, capsule.y, clamp(point[2], capsule.bottom_m, capsule.top_m))
            distance_m = min(distance_m, compute_distance(point, axis_point) - capsule.radius_m)
    return distance_m
