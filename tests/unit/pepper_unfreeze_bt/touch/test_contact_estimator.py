import numpy as np
import pytest
from pepper_unfreeze_bt.touch.config import TouchConfig
from pepper_unfreeze_bt.touch.contact_estimator import ContactEstimator, ContactSample


def is_in_contact_after(steps, measured_gap_m=0.05, is_reliable=True):
    """Feed one sample per (fingertip x, commanded gap), for a limb on the x axis."""
    estimator = ContactEstimator(np.zeros(2), TouchConfig())
    for x, gap_m in steps:
        sample = ContactSample(np.array((x, 0.0)), np.array((0.5, 0.0)), gap_m, measured_gap_m, is_reliable)
        estimator.add_sample(sample)
    return estimator.is_in_contact(sample)


def test_contact_estimator_closing_gap_is_no_contact():
    assert not is_in_contact_after([(0.40, 0.024), (0.41, 0.014), (0.42, 0.004)])


@pytest.mark.parametrize(
    ("gap_m", "is_reliable", "expected"), [(-0.008, True, False), (-0.010, True, True), (-0.001, False, True)]
)
def test_contact_estimator_presses_only_into_a_reliable_limb(gap_m, is_reliable, expected):
    assert is_in_contact_after([(0.420, 0.003), (0.425, gap_m)], is_reliable=is_reliable) == expected


@pytest.mark.parametrize(("x", "expected"), [(0.431, False), (0.433, True)])
def test_contact_estimator_limits_travel_after_grazing(x, expected):
    assert is_in_contact_after([(0.42, 0.003), (x, -0.002)]) == expected


@pytest.mark.parametrize(("gap_m", "expected"), [(0.02, True), (0.03, False)])
def test_contact_estimator_near_limb_that_yields_is_in_contact(gap_m, expected):
    assert is_in_contact_after([(0.40, gap_m), (0.41, gap_m)]) == expected


@pytest.mark.parametrize(("measured_gap_m", "expected"), [(-0.004, False), (-0.006, True)])
def test_contact_estimator_measured_penetration_is_contact(measured_gap_m, expected):
    assert is_in_contact_after([(0.3, 0.1)], measured_gap_m) == expected
