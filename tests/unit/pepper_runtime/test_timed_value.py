import pytest
from pepper_runtime.timed_value import TimedValue


def test_is_fresh_initial_value_returns_false():
    assert not TimedValue(1).is_fresh(1e9, 0.0)


@pytest.mark.parametrize(("now_s", "expected"), [(9.9, False), (10.0, True), (10.5, True), (10.6, False)])
def test_is_fresh_true_only_from_update_until_timeout(now_s, expected):
    timed_value = TimedValue(0)
    timed_value.update(1, 10.0)
    assert timed_value.is_fresh(0.5, now_s) == expected
