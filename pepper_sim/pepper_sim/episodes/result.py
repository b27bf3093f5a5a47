"""The outcome and the summary of one episode."""

from dataclasses import asdict, dataclass
from enum import StrEnum
from typing import Any

from pepper_sim.physics.arm_contacts import Touch

_FILE_KEYS = {"walked_into_count": "walked_into", "shield_override_fraction": "shield_share"}


class EpisodeOutcome(StrEnum):
    """Why an episode ended. The values are written to result files."""

    ARRIVED = "arrived"
    COLLIDED = "collided"
    BLOCKED = "blocked"
    TIMEOUT = "timeout"


@dataclass(frozen=True)
class EpisodeResult:
    """The ground-truth summary of an episode.

    Attributes:
        outcome: Why it ended.
        time_s: Its duration.
        path_m: The distance that the base traveled.
        touches: The contacts of the arms and the head.
        walked_into_count: The contacts of people with the base that were not the robot's fault.
        min_clearance_m: The smallest distance from the edge of the base to an object or a person.
        shield_override_fraction: The fraction of steps in which the base shield changed the command. It is None for
            an episode that ran through ROS.
        seed: The simulator's seed.
    """

    outcome: EpisodeOutcome
    time_s: float
    path_m: float
    touches: list[Touch]
    walked_into_count: int
    min_clearance_m: float
    shield_override_fraction: float | None
    seed: int

    def describe_contacts(self) -> str:
        """Return one clause for each type of contact that occurred, or "touched nothing" if none did."""
        clauses = []
        if self.outcome == EpisodeOutcome.COLLIDED:
            clauses.append("the base collided")
        if self.walked_into_count:
            repetitions = f" {self.walked_into_count} times" if self.walked_into_count > 1 else ""
            clauses.append(f"a person walked into the base{repetitions}")
        if self.touches:
            parts = ", ".join(f"{touch.part} at {touch.speed_mps:.2f} m/s" for touch in self.touches)
            clauses.append(f"touched {parts}")
        return "; ".join(clauses) or "touched nothing"

    def to_dict(self) -> dict[str, Any]:
        """Return the fields under the keys that they have in `result.json`."""
        return {_FILE_KEYS.get(name, name): value for name, value in asdict(self).items()}
