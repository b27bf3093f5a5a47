"""A value with the time of its last update."""

import math
from typing import Generic, TypeVar

Value = TypeVar("Value")


class TimedValue(Generic[Value]):
    """The latest value from one source. The initial value is never fresh."""

    def __init__(self, value: Value) -> None:
        self.value = value
        self._update_time_s = -math.inf

    def update(self, value: Value, now_s: float) -> None:
        """Store `value` as received at `now_s`."""
        self.value = value
        self._update_time_s = now_s

    def is_fresh(self, timeout_s: float, now_s: float) -> bool:
        """Return whether the value is at most `timeout_s` old. It is not fresh after the clock has run backwards."""
        return 0.0 <= now_s - self._update_time_s <= timeout_s
