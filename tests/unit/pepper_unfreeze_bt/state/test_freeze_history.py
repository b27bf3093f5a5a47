import numpy as np
from pepper_unfreeze_bt.state.freeze_history import FreezeHistory


def create_history(*x_positions):
    history = FreezeHistory()
    for x in x_positions:
        history.record_freeze(np.array((x, 0.0)), time_s=0.0, is_blocked=False)
    return history


def test_record_freeze_near_earlier_event_makes_it_current_and_counts_it():
    history = create_history(0.0, 3.0, 0.5)
    assert [event.position_odom[0] for event in history.events] == [3.0, 0.5]
    assert history.current.occurrence_count == 2


def test_record_freeze_stall_at_earlier_blocker_stays_blocked():
    history = FreezeHistory()
    history.record_freeze(np.zeros(2), 0.0, is_blocked=True)
    history.record_freeze(np.zeros(2), 1.0, is_blocked=False)
    assert history.current.is_blocked


def test_reset_occurrence_counts_applies_to_all_events():
    history = create_history(0.0, 3.0)
    history.record_yield()
    history.reset_occurrence_counts()
    assert [event.occurrence_count for event in history.events] == [0, 0]
    assert history.current.occurrence_count_at_yield == 0


def test_reset_for_next_person_applies_only_to_the_current_event():
    history = create_history(0.0, 3.0)
    history.record_request()
    history.set_queue_neighbor(np.zeros(2))
    history.reset_for_next_person()
    assert [event.occurrence_count for event in history.events] == [1, 0]
    assert history.current.request_count == 0
    assert history.current.queue_neighbor_odom is None
