"""The configuration of a touch. The bounds of a safety limit allow only values that are at least as cautious."""

from pepper_model.config import Config
from pydantic import Field


class TouchConfig(Config):
    """Target selection, approach, reach and retraction."""

    max_attempt_count: int = Field(
        default=4, ge=1, le=10, description="Attempts at one blocker, each later one from a new viewpoint if needed"
    )
    inspection_timeout_s: float = Field(
        default=9.0, gt=0, le=60, description="Time for the inspection to complete before an attempt, in s"
    )
    max_inspection_age_s: float = Field(
        default=3.0, ge=0, le=3, description="Time after its completion for which an inspection is reused, in s"
    )
    search_timeout_s: float = Field(
        default=3.0, gt=0, le=30, description="Time to search for a limb and a base placement, in s"
    )
    search_period_s: float = Field(
        default=0.45, ge=0, le=5, description="Minimum time between two base placement searches, in s"
    )
    forearm_delay_s: float = Field(
        default=1.5, ge=0, le=30, description="Time after the inspection for which only hands are considered, in s"
    )
    forearm_cost: float = Field(
        default=0.6, ge=0, le=10, description="Added to the placement cost of a forearm, so that a hand is preferred"
    )
    approach_speed_mps: float = Field(
        default=0.3, gt=0, le=0.3, description="Speed limit at the start of the approach, in m/s"
    )
    approach_timeout_s: float = Field(default=8.0, gt=0, le=30, description="Longest approach, in s")
    approach_tracking_timeout_s: float = Field(
        default=1.0, gt=0, le=1, description="Time without an observation of the limb that aborts the approach, in s"
    )
    placement_tolerance_m: float = Field(
        default=0.02, ge=0.005, le=0.02, description="Position tolerance of the base at the end of the approach, in m"
    )
    replan_distance_m: float = Field(
        default=0.03, gt=0, le=0.2, description="Movement of the limb after which the base placement is replanned, in m"
    )
    reach_tracking_timeout_s: float = Field(
        default=0.35, gt=0, le=0.35, description="Time without an observation of the limb that aborts the reach, in s"
    )
    reach_timeout_s: float = Field(default=7.0, gt=0, le=20, description="Longest reach, in s")
    reach_stall_timeout_s: float = Field(
        default=2.0, gt=0, le=10, description="Time without getting nearer to the limb that ends the reach, in s"
    )
    reach_latency_s: float = Field(
        default=0.15, ge=0.15, le=0.5, description="Time from an image until the joints respond to it, in s"
    )
    hover_distance_m: float = Field(
        default=0.035, ge=0.035, le=0.1, description="Distance that the fingertip keeps from a moving limb, in m"
    )
    commanded_press_depth_m: float = Field(
        default=0.009, ge=0, le=0.009, description="Commanded depth past the limb's surface that ends the reach, in m"
    )
    measured_press_depth_m: float = Field(
        default=0.005, ge=0, le=0.005, description="Measured depth past the limb's surface that ends the reach, in m"
    )
    max_press_travel_m: float = Field(
        default=0.012, gt=0, le=0.012, description="Fingertip travel after the first contact that ends the reach, in m"
    )
    max_push_travel_m: float = Field(
        default=0.008, gt=0, le=0.008, description="Fingertip travel without closing the gap that ends the reach, in m"
    )
    retract_timeout_s: float = Field(default=10.0, gt=0, le=60, description="Longest wait for the arm to return, in s")


class BasePlacementConfig(Config):
    """The clearances of the base and the arm during a touch. Those of the base are measured from its rim."""

    foot_clearance_m: float = Field(
        default=0.085, ge=0.085, le=0.2, description="From feet: 5 cm plus body sway and the base's error, in m"
    )
    obstacle_clearance_m: float = Field(default=0.045, ge=0.045, le=0.2, description="From other obstacles, in m")
    min_bystander_clearance_m: float = Field(default=0.09, ge=0.09, le=0.5, description="From a bystander, in m")
    preferred_bystander_clearance_m: float = Field(
        default=0.17, ge=0.09, le=1, description="From a bystander, below which a placement is penalized, in m"
    )
    preferred_arm_clearance_m: float = Field(
        default=0.06, ge=0, le=0.1, description="Beyond the arm shield's margin, below which it is penalized, in m"
    )
