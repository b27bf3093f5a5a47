"""The positions at which the robot has frozen, and what has been tried at each."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace

from pepper_model.jit.record import Array

MERGE_DISTANCE_M = 1.0  # freezes that are closer to each other are the same event
EXPIRY_S = 120.0  # after this time, a person at the same position is assumed to be another person


@dataclass(frozen=True)
class FreezeEvent:
    """A position at which the robot could not continue. It is kept so that nobody is asked too often.

    Attributes:
        position_odom: The position of the blocker or, after a stall, a point just ahead of the robot. Shape (2,).
        time_s: The time of the last occurrence.
        is_blocked: Whether the planner has found a blocker here. Otherwise the robot has only stalled.
        occurrence_count: How often the robot has frozen here. `RetryConfig` limits the recoveries by it.
        is_person: Whether any inspection has found a person.
        failed_inspection_count: The number of completed inspections that found no person.
        request_count: How often the person has been asked to move.
        has_touch_candidate: Whether the person has a limb that may be touched, if the base can get near enough.
        queue_neighbor_odom: The position of a person who stands in front of the blocker and is asked first.
        needs_thanks: Whether the person has been addressed and not yet thanked.
        has_pedestrian_activity: Whether the blocker has been walking back and forth, or may be trapped.
        occurrence_count_at_yield: `occurrence_count` when the robot last pulled aside; 0 if it has not.
    """

    position_odom: Array
    time_s: float = 0.0
    is_blocked: bool = False
    occurrence_count: int = 0
    is_person: bool = False
    failed_inspection_count: int = 0
    request_count: int = 0
    has_touch_candidate: bool = False
    queue_neighbor_odom: Array | None = None
    needs_thanks: bool = False
    has_pedestrian_activity: bool = False
    occurrence_count_at_yield: int = 0


class FreezeHistory:
    """Owns the freeze events, across tasks. Unless a method says otherwise, it changes the current event."""

    def __init__(self) -> None:
        self._events: list[FreezeEvent] = []
        self._last_movement_time_s = -math.inf

    @property
    def last_movement_time_s(self) -> float:
        """When a person who was asked or touched was last seen to move, at any event."""
        return self._last_movement_time_s

    @property
    def events(self) -> Sequence[FreezeEvent]:
        """All events, with the current one last."""
        return self._events

    @property
    def current(self) -> FreezeEvent:
        """The event that occurred last. There must be one."""
        return self._events[-1]

    def record_freeze(self, position_odom: Array, time_s: float, is_blocked: bool) -> None:
        """Count an occurrence of the event at `position_odom`, or of a new one, and make that event current."""
        event = FreezeEvent(position_odom)
        for index, earlier_event in enumerate(self._events):
            if math.dist(earlier_event.position_odom, position_odom) < MERGE_DISTANCE_M:
                event = self._events.pop(index)
                break
        self._events.append(
            replace(
                event,
                position_odom=position_odom,
                time_s=time_s,
                is_blocked=event.is_blocked or is_blocked,
                occurrence_count=event.occurrence_count + 1,
            )
        )

    def get_unexpired_events(self, time_s: float) -> list[FreezeEvent]:
        """Return the events that occurred less than `EXPIRY_S` before `time_s`."""
        return [event for event in self._events if time_s - event.time_s < EXPIRY_S]

    def remove_expired_events(self, time_s: float) -> None:
        """Remove all events that occurred at least `EXPIRY_S` before `time_s`."""
        self._events = self.get_unexpired_events(time_s)

    def clear(self) -> None:
        """Remove all events."""
        self._events = []

    def reset_occurrence_counts(self) -> None:
        """Allow every recovery again, at all events."""
        self._events = [replace(event, occurrence_count=0, occurrence_count_at_yield=0) for event in self._events]

    def reset_for_next_person(self) -> None:
        """Allow requests and recoveries again after the blocker has left, since another person may be next."""
        self._events[-1] = replace(self.current, request_count=0, queue_neighbor_odom=None, occurrence_count=0)

    def set_position(self, position_odom: Array) -> None:
        """Move the event to the person whom the recovery addresses."""
        self._events[-1] = replace(self.current, position_odom=position_odom)

    def record_inspection(self, has_found_person: bool) -> None:
        """Record the result of a completed inspection."""
        if has_found_person:
            self._events[-1] = replace(self.current, is_person=True)
        else:
            self._events[-1] = replace(self.current, failed_inspection_count=self.current.failed_inspection_count + 1)

    def record_request(self) -> None:
        """Record that the person has been asked to move."""
        self._events[-1] = replace(self.current, request_count=self.current.request_count + 1, needs_thanks=True)

    def record_movement(self, time_s: float) -> None:
        """Record that the person who was asked or touched has moved, and needs no further thanks."""
        self._last_movement_time_s = time_s
        self.set_needs_thanks(False)

    def record_yield(self) -> None:
        """Record that the robot pulls aside at this occurrence."""
        self._events[-1] = replace(self.current, occurrence_count_at_yield=self.current.occurrence_count)

    def mark_pedestrian_activity(self) -> None:
        """Record that the blocker walks back and forth or may be trapped."""
        self._events[-1] = replace(self.current, has_pedestrian_activity=True)

    def set_needs_thanks(self, needs_thanks: bool) -> None:
        """Set whether the person is to be thanked once they have moved."""
        self._events[-1] = replace(self.current, needs_thanks=needs_thanks)

    def set_touch_candidate(self, has_touch_candidate: bool) -> None:
        """Set whether the person has a limb that may be touched."""
        self._events[-1] = replace(self.current, has_touch_candidate=has_touch_candidate)

    def set_queue_neighbor(self, position_odom: Array | None) -> None:
        """Set or clear the position of the person who is asked before the blocker."""
        self._events[-1] = replace(self.current, queue_neighbor_odom=position_odom)
