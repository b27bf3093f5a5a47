"""Tuning parameters of the global planner."""

from pepper_model.config import Config
from pydantic import Field


class PlannerConfig(Config):
    """Path costs, and when the planner repairs, replaces or keeps its previous path."""

    previous_path_cost_factor: float = Field(
        default=0.85, ge=0.1, le=1.0, description="Cost factor along the previous path; prevents oscillation"
    )
    gap_penalty: float = Field(default=8.0, ge=0.0, le=100.0, description="Cost added per meter in a penalized gap")
    blocker_cost: float = Field(
        default=200.0, ge=20.0, le=10000.0, description="Cost scale of a path through an unknown blocker"
    )
    preferred_blocker_cost: float = Field(
        default=5.0, ge=0.0, le=20.0, description="Cost scale of a path through the blocker at which the robot stopped"
    )
    clearance_hysteresis_m: float = Field(
        default=0.01,
        ge=0.0,
        le=0.02,
        description="Reduction of the required clearance when repairing a path, so noise does not close it, in m",
    )
    repair_length_m: float = Field(
        default=6.5, ge=1.0, le=20.0, description="Length of the previous path that a repair replans, in m"
    )
    repair_margin_m: float = Field(
        default=2.0, ge=0.5, le=10.0, description="Margin of the search window around the repaired section, in m"
    )
    max_repair_extension_m: float = Field(
        default=1.0, ge=0.0, le=10.0, description="Most by which a repair may lengthen the path, in m"
    )
    search_margin_m: float = Field(
        default=8.0, ge=1.0, le=100.0, description="Margin of the search window around the whole previous path, in m"
    )
    shortcut_search_interval: int = Field(
        default=8, ge=1, le=1000, description="Number of plans between searches for a shorter path than the repair"
    )
    full_search_interval: int = Field(
        default=10, ge=1, le=1000, description="Number of blocked plans between searches of the whole map"
    )
    max_hold_count: int = Field(
        default=6, ge=0, le=100, description="Number of plans for which a path that a pedestrian closed is kept"
    )
    traffic_timeout_s: float = Field(
        default=15.0, ge=0.0, le=600.0, description="Time after the last pedestrian for which a path may be kept, in s"
    )
