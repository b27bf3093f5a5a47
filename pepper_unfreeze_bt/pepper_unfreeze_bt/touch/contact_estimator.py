"""Estimates contact between the fingertip and a limb from vision and joint positions. A fingertip has no sensor."""

from typing import NamedTuple

import numpy as np
from pepper_model.jit.record import Array

from pepper_unfreeze_bt.touch.config import TouchConfig

GRAZING_GAP_M = 0.002  # the fingertip may be in contact below this gap
PUSH_GAP_M = 0.025  # a limb is not round, so the fingertip may be pushing it at an estimated gap below this
MIN_GAP_DECREASE_M = 0.002  # over `max_push_travel_m`, unless the limb is being pushed
LIKELY_CONTACT_GAP_M = 0.004  # below this gap, a limb that yields only partly also ends the reach
MIN_GAP_DECREASE_NEAR_CONTACT_M = 0.005


class ContactSample(NamedTuple):
    """The measurements of one tick. Positions are horizontal, in the base frame, and have shape (2,).

    Attributes:
        fingertip_base: The commanded position of the fingertip.
        limb_base: The position of the limb's axis.
        commanded_gap_m: The distance from the arm to the limb's surface once all sent commands have been executed.
        measured_gap_m: The same at the measured joint positions.
        is_limb_position_reliable: Whether the limb is stationary and was measured in depth, not extrapolated.
    """

    fingertip_base: Array
    limb_base: Array
    commanded_gap_m: float
    measured_gap_m: float
    is_limb_position_reliable: bool


class ContactEstimator:
    """Decides when one reach has made contact. A limb that yields is not followed, and one that approaches counts."""

    def __init__(self, fingertip_base: Array, config: TouchConfig) -> None:
        self._config = config
        self._last_free_fingertip_base = fingertip_base
        self._near_samples: list[ContactSample] = []  # consecutive ones with a gap below PUSH_GAP_M

    def add_sample(self, sample: ContactSample) -> None:
        """Record the measurements of this tick."""
        if sample.commanded_gap_m > GRAZING_GAP_M:
            self._last_free_fingertip_base = sample.fingertip_base
        if sample.commanded_gap_m < PUSH_GAP_M:
            self._near_samples.append(sample)
        else:
            self._near_samples.clear()

    def is_in_contact(self, sample: ContactSample) -> bool:
        """Return whether the reach must end. `sample` is the one that was added last."""
        direction = sample.limb_base - self._last_free_fingertip_base
        direction /= np.linalg.norm(direction)
        return bool(
            self._is_pressing(sample, direction)
            or self._is_pushing(sample, direction)
            or sample.measured_gap_m < -self._config.measured_press_depth_m
        )

    def _is_pressing(self, sample: ContactSample, direction: Array) -> bool:
        """Return whether the fingertip is commanded past the surface, or has traveled far since it grazed it."""
        press_depth_m = self._config.commanded_press_depth_m if sample.is_limb_position_reliable else 0.0
        travel_m = (sample.fingertip_base - self._last_free_fingertip_base) @ direction
        return sample.commanded_gap_m < -press_depth_m or travel_m > self._config.max_press_travel_m

    def _is_pushing(self, sample: ContactSample, direction: Array) -> bool:
        """Return whether the fingertip has advanced near the limb without the gap closing."""
        is_contact_likely = sample.commanded_gap_m < LIKELY_CONTACT_GAP_M
        min_decrease_m = MIN_GAP_DECREASE_NEAR_CONTACT_M if is_contact_likely else MIN_GAP_DECREASE_M
        return any(
            (sample.fingertip_base - earlier.fingertip_base) @ direction > self._config.max_push_travel_m
            and earlier.commanded_gap_m - sample.commanded_gap_m < min_decrease_m
            for earlier in self._near_samples
        )
