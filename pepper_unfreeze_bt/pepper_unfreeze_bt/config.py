"""The configuration sections that several leaves share. Every other section is defined beside its component."""

from typing import Literal

from pepper_model.config import Config
from pydantic import ConfigDict, Field, ValidationInfo, field_validator

from pepper_unfreeze_bt.phrases import PHRASES, Phrases

MAX_TEXT_LENGTH = 300

ArmSelection = Literal["either", "right", "left"]


class UnfreezeConfig(Config):
    """The recovery steps at a person who blocks the path: wait, ask, touch, back up and thank.

    The field names are also ROS parameters and the keys of a `--ladder` file.
    """

    model_config = ConfigDict(str_strip_whitespace=True)

    wait_s: float = Field(default=0.8, ge=0, le=60, description="Time to wait at a blocker before speaking, in s")
    max_asks: int = Field(default=2, ge=0, le=10, description="Maximum requests to one person; 0 disables asking")
    answer_s: float = Field(default=3.0, ge=0, le=60, description="Time from a request until the touch begins, in s")
    announce: bool = Field(default=True, description="Announce a touch just before the arm extends")
    max_touches: int = Field(default=2, ge=0, le=2, description="Maximum touches of one person; 0 disables touching")
    arms: ArmSelection = Field(default="either", description="The arm to touch with")
    room_m: float = Field(default=0.95, ge=0.7, le=2, description="Distance to back up to, so they can move, in m")
    move_s: float = Field(default=5.0, ge=0, le=60, description="Time to wait after a touch and at the end, in s")
    thank: bool = Field(default=True, description="Thank a person who has moved")
    request_text: str = Field(default="", max_length=MAX_TEXT_LENGTH, description="Overrides the request")
    announcement_text: str = Field(default="", max_length=MAX_TEXT_LENGTH, description="Overrides the announcement")
    thanks_text: str = Field(default="", max_length=MAX_TEXT_LENGTH, description="Overrides the thanks")
    language: str = Field(default="English", description="The language of the three phrases, by its name in NAOqi")

    @property
    def phrases(self) -> Phrases:
        """The phrases of `language`, each replaced by its override if that is not empty."""
        defaults = PHRASES.get(self.language, Phrases("", "", ""))
        return Phrases(
            request=self.request_text or defaults.request,
            announcement=self.announcement_text or defaults.announcement,
            thanks=self.thanks_text or defaults.thanks,
        )

    @field_validator("language")
    @classmethod
    def _validate_language(cls, language: str, info: ValidationInfo) -> str:
        """Accept a language without built-in phrases only if all three texts are given."""
        has_all_texts = all(info.data.get(f"{name}_text") for name in Phrases._fields)
        if language.title() not in PHRASES and not has_all_texts:
            raise ValueError(
                f"there are no phrases in '{language}'; choose from {', '.join(PHRASES)}, "
                "or give request_text, announcement_text and thanks_text"
            )
        return language.title()


class RetryConfig(Config):
    """How often each recovery is tried before the tree falls back to the next one."""

    max_stall_count: int = Field(
        default=4, ge=0, le=20, description="Freezes at one position up to which a stall is recovered from"
    )
    max_blocked_count: int = Field(
        default=8, ge=1, le=50, description="Freezes at one position up to which a blocker is asked or yielded to"
    )
    max_reapproach_count: int = Field(
        default=3, ge=0, le=20, description="Freezes at one position up to which a person is approached again"
    )
    max_reroute_count: int = Field(
        default=6, ge=0, le=50, description="Attempts in one task to plan around a blocker that does not move"
    )
    max_restart_count: int = Field(
        default=2,
        ge=0,
        le=20,
        description="Resets in one task of all cost overrides, where pedestrians closed the path",
    )
    max_failed_inspection_count: int = Field(
        default=2, ge=1, le=20, description="Inspections that find no person, after which Unfreeze fails at once"
    )


class YieldingConfig(Config):
    """Pulling aside for a pedestrian who cannot pass the robot."""

    activity_radius_m: float = Field(
        default=1.2,
        gt=0,
        le=5,
        description="Distance from a freeze within which a pedestrian counts as its cause, in m",
    )
    activity_window_s: float = Field(
        default=6.0, gt=0, le=60, description="Time within which that pedestrian must have walked, in s"
    )
    trapped_window_s: float = Field(
        default=150.0,
        ge=0,
        le=600,
        description="Time after anyone was seen to move during which a stationary blocker may be trapped, in s",
    )
    passing_distance_m: float = Field(
        default=1.6, gt=0, le=5, description="Distance within which a pedestrian counts as passing the robot, in m"
    )
    wait_timeout_s: float = Field(default=14.0, ge=0, le=120, description="Longest wait at the waiting position, in s")
    wait_after_passing_s: float = Field(
        default=3.5, ge=0, le=60, description="Time to keep waiting after the last pedestrian has passed, in s"
    )
