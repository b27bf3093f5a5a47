"""The recent readings of one sonar, any one of which may be a stray or a lost echo."""

import math

from pepper_model.jit.kernel import kernel
from pepper_model.jit.record import Array, Record, array_field


class EchoHistory(Record):
    """The last three ranges, newest first, and counts of consistent echoes. A range of 0 means no reading."""

    ranges_m: Array = array_field("f8", 3)
    next_time_s: float  # An earlier reading repeats the last one.
    unexplained_range_m: float
    unexplained_count: int
    approach_count: int

    def get_free_range_m(self) -> float:
        """Return the median range, up to which the cone is free, or infinity if there are no readings."""
        return sorted(self.ranges_m.tolist())[1] or math.inf


@kernel
def append_range(history: EchoHistory, range_m: float) -> None:
    """Store a reading, and discard the oldest. An invalid range is stored as infinity."""
    history.ranges_m[2] = history.ranges_m[1]
    history.ranges_m[1] = history.ranges_m[0]
    history.ranges_m[0] = range_m if range_m > 0.0 else math.inf
