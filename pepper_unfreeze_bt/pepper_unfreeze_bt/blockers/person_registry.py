"""Counts the touches of each person."""

import math
from dataclasses import dataclass

from pepper_perception.people.person_segmentation import PersonEstimate

HEIGHT_TOLERANCE_M = 0.04
SAME_HEIGHT_MATCH_RADIUS_M = 2.0  # for two estimates whose heights differ by less than HEIGHT_TOLERANCE_M
MATCH_RADIUS_M = 0.3  # for any two estimates


@dataclass
class PersonRecord:
    """The last estimate of a person, and how often they have been touched."""

    estimate: PersonEstimate
    last_seen_time_s: float
    touch_count: int = 0


class PersonRegistry:
    """Re-identifies people by position and height, since faces are not recognized."""

    def __init__(self) -> None:
        self._records: list[PersonRecord] = []

    def register_person(self, person: PersonEstimate, time_s: float) -> PersonRecord:
        """Update and return the record that matches `person`, or a new one.

        Of several matches it returns the one with the most touches. An ambiguous case thus counts two people as one,
        and nobody is touched too often.
        """
        matches = [record for record in self._records if _is_match(record.estimate, person)]
        if not matches:
            self._records.append(PersonRecord(person, time_s))
            return self._records[-1]
        record = max(matches, key=lambda match: match.touch_count)
        record.estimate = person
        record.last_seen_time_s = time_s
        return record

    def remove_expired_records(self, time_s: float, max_age_s: float) -> None:
        """Remove the people who were last seen at least `max_age_s` before `time_s`."""
        self._records = [record for record in self._records if time_s - record.last_seen_time_s < max_age_s]


def _is_match(first: PersonEstimate, second: PersonEstimate) -> bool:
    has_same_height = abs(first.height_m - second.height_m) < HEIGHT_TOLERANCE_M
    radius_m = SAME_HEIGHT_MATCH_RADIUS_M if has_same_height else MATCH_RADIUS_M
    return math.dist(first.axis_odom, second.axis_odom) < radius_m
