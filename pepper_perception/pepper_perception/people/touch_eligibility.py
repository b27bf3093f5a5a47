"""The thresholds that decide who may be touched. They can be configured only to be stricter than their defaults."""

from pepper_model.config import Config
from pydantic import Field

from pepper_perception.people.point_cloud import CROP_RADIUS_M

# Nobody under 1.40 m is touched. The additional 0.03 m covers the error of the height measurement.
MIN_ADULT_HEIGHT_M = 1.43
MIN_CHILD_DISTANCE_M = 0.5


class TouchEligibilityConfig(Config):
    """Whom the robot may touch. Each default is also the lower bound, so a configuration cannot relax a threshold."""

    min_adult_height_m: float = Field(
        default=MIN_ADULT_HEIGHT_M,
        ge=MIN_ADULT_HEIGHT_M,
        le=2.0,
        description="A person whose measured height is lower is treated as a child and is never touched, in m.",
    )
    # A child outside the cropped point cloud is not observed, so a larger distance could not be enforced.
    min_child_distance_m: float = Field(
        default=MIN_CHILD_DISTANCE_M,
        ge=MIN_CHILD_DISTANCE_M,
        le=CROP_RADIUS_M,
        description="A limb within this horizontal distance of an observed child's body axis is never touched, in m.",
    )
