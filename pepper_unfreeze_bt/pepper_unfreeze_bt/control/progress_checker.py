"""Detects that the base has stopped making progress."""

from pepper_model.config import Config
from pepper_model.geometry.se2 import IDENTITY_POSE
from pepper_model.robot.base import PERIOD_S
from pydantic import Field

from pepper_unfreeze_bt.blackboard import TickInput


class ProgressCheckerConfig(Config):
    """When the robot counts as stalled."""

    required_movement_m: float = Field(default=0.2, gt=0, le=2, description="Movement that counts as progress, in m")
    stall_timeout_s: float = Field(default=8.0, ge=1, le=120, description="Time without progress until a stall, in s")
    waiting_time_scale: float = Field(
        default=0.5, gt=0, le=1, description="Fraction of the time that counts while turning or near a pedestrian"
    )
    turning_rate_radps: float = Field(
        default=0.3, ge=0, le=1, description="Commanded yaw rate above which the base counts as turning, in rad/s"
    )
    pedestrian_range_m: float = Field(
        default=2.0, ge=0, le=5, description="Distance within which the robot may be waiting for a pedestrian, in m"
    )


class ProgressChecker:
    """Measures the time since the base last moved by `required_movement_m`."""

    def __init__(self, config: ProgressCheckerConfig) -> None:
        self._config = config
        self._baseline_odom = IDENTITY_POSE.xy
        self._baseline_time_s = 0.0
        self._stall_time_s = 0.0

    def reset_baseline(self, tick_input: TickInput) -> None:
        """Measure progress from the current position and time."""
        self._baseline_odom = tick_input.odom_pose.xy
        self._baseline_time_s = tick_input.time_s
        self._stall_time_s = 0.0

    def update_stall_timer(self, tick_input: TickInput) -> None:
        """Advance the stall timer by one control period, after resetting it if the base has made progress."""
        if tick_input.compute_distance_m(self._baseline_odom) > self._config.required_movement_m:
            self.reset_baseline(tick_input)
        time_scale = self._config.waiting_time_scale if self._is_waiting(tick_input) else 1.0
        self._stall_time_s += time_scale * PERIOD_S

    def is_stalled(self) -> bool:
        """Return whether the stall timer has exceeded `stall_timeout_s`."""
        return self._stall_time_s > self._config.stall_timeout_s

    def get_time_since_progress_s(self, time_s: float) -> float:
        """Return the time since the baseline was reset. Unlike the stall timer, it is not scaled."""
        return time_s - self._baseline_time_s

    def _is_waiting(self, tick_input: TickInput) -> bool:
        """Return whether the base is turning or a pedestrian is near, either of which explains a lack of progress."""
        if abs(tick_input.previous_command.wz) > self._config.turning_rate_radps:
            return True
        view = tick_input.view
        return view.pedestrian_count > 0 and view.get_nearest_pedestrian_distance_m() < self._config.pedestrian_range_m
