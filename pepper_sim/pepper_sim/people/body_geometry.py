"""The solids of standing, seated and lying people, in the person's own frame.

Body dimensions are written as fractions of the person's height and scaled at the end. The vertical proportions follow
Drillis and Contini, and the widths are those of a slim, clothed adult.
"""

from typing import Literal

import numpy as np

from pepper_sim.physics.primitives import BodyPart, BodySegment, Solids, concatenate_solids, create_solids

ADULT_HEIGHT_M = 1.72
RECORDED_PERSON_RADIUS_M = 0.22

HandPosture = Literal["hanging", "pockets", "bent"]
SeatType = Literal["chair", "stool", "wheelchair"]
SEAT_HEIGHTS_M: dict[SeatType, float] = {"chair": 0.45, "stool": 0.75, "wheelchair": 0.5}

# Fractions of the person's height.
_HIP_HEIGHT = 0.48
_KNEE_HEIGHT = 0.285
_THIGH_LENGTH = 0.245
_FOOT_SWING = 0.13

_SIDE_SIGNS = (-1.0, 1.0)  # Right and left.
_SEGMENT_PARTS = {BodySegment.LOWER_ARM: BodyPart.FOREARM, BodySegment.PALM: BodyPart.HAND}
_LENGTH_FIELDS = ("bounding_radius", "bottom", "top", "half_x", "half_y", "radius", "forward", "left", "swing")


def create_body(height_m: float, hands: HandPosture = "hanging", seat: SeatType | None = None) -> Solids:
    """Return the solids of a standing person or, if `seat` is given, of a seated person and the seat."""
    upper_body = [
        _create_segment(BodySegment.TORSO, half_x=0.062, half_y=0.105, bottom=_HIP_HEIGHT, top=0.83),
        _create_segment(BodySegment.HEAD, radius=0.052, bottom=0.83, top=1),
        *(_create_arm(side, hands) for side in _SIDE_SIGNS),
    ]
    if seat is None:
        return _scale_segments([*upper_body, *map(_create_standing_leg, _SIDE_SIGNS)], height_m)
    body = _scale_segments([*upper_body, *map(_create_seated_leg, _SIDE_SIGNS)], height_m)
    # No segment is lowered below the floor, so the feet of long legs rest on it.
    lowering_m = np.minimum(_HIP_HEIGHT * height_m - SEAT_HEIGHTS_M[seat], body["bottom"])
    body["bottom"] -= lowering_m
    body["top"] -= lowering_m
    return concatenate_solids([body, _create_seat(seat)])


def create_lying_body(height_m: float) -> Solids:
    """Return the solids of a supine person, with the hips at the origin, the head forward and the arms spread."""
    segments = [
        _create_segment(BodySegment.TORSO, half_x=0.175, half_y=0.105, forward=0.175, top=0.124),
        _create_segment(BodySegment.HEAD, radius=0.056, forward=0.44, top=0.115),
    ]
    for side in _SIDE_SIGNS:
        segments += [
            _create_segment(BodySegment.LEG, half_x=0.235, half_y=0.04, forward=-0.235, left=0.055 * side, top=0.075),
            _create_segment(BodySegment.FOOT, half_x=0.022, half_y=0.028, forward=-0.48, left=0.06 * side, top=0.14),
            _create_segment(
                BodySegment.UPPER_ARM, half_x=0.09, half_y=0.027, forward=0.24, left=0.135 * side, top=0.054
            ),
            _create_segment(
                BodySegment.LOWER_ARM, half_x=0.073, half_y=0.023, forward=0.08, left=0.165 * side, top=0.046
            ),
            _create_segment(BodySegment.PALM, half_x=0.054, half_y=0.025, forward=-0.045, left=0.19 * side, top=0.025),
        ]
    return _scale_segments(segments, height_m)


def create_recorded_person_body() -> Solids:
    """Return the single cylinder that represents a person from a trajectory file."""
    return create_solids(1, radius=RECORDED_PERSON_RADIUS_M, top=ADULT_HEIGHT_M)


def _create_segment(segment: BodySegment, **fields: float) -> Solids:
    return create_solids(1, body_segment=segment, body_part=_SEGMENT_PARTS.get(segment, BodyPart.OTHER), **fields)


def _scale_segments(segments: list[Solids], height_m: float) -> Solids:
    """Concatenate `segments`, and convert their lengths from fractions of `height_m` to m."""
    solids = concatenate_solids(segments)
    for name in _LENGTH_FIELDS:
        solids[name] *= height_m
    return solids


def _create_arm(side: float, hands: HandPosture) -> Solids:
    upper_arm = _create_segment(
        BodySegment.UPPER_ARM, radius=0.027, left=0.132 * side, bottom=0.63, top=0.81, fidget_gain=0.2
    )
    if hands == "bent":
        cross_section = {"left": 0.138 * side, "bottom": 0.59, "top": 0.635, "half_y": 0.022}
        forearm = _create_segment(BodySegment.LOWER_ARM, half_x=0.073, forward=0.06, **cross_section)
        hand = _create_segment(BodySegment.PALM, half_x=0.05, forward=0.183, **cross_section)
        return concatenate_solids([upper_arm, forearm, hand])

    foot_swing = _FOOT_SWING * side  # An arm swings against the leg on its side.
    forearm = _create_segment(
        BodySegment.LOWER_ARM, radius=0.023, left=0.138 * side, bottom=0.485, top=0.63, swing=-foot_swing / 3
    )
    if hands == "pockets":
        upper_arm["fidget_gain"] = 0.0
        return concatenate_solids([upper_arm, forearm])

    forearm["fidget_gain"] = 0.7
    hand = _create_segment(
        BodySegment.PALM,
        half_x=0.022,
        half_y=0.0121,  # The hand is flat, and its palm faces the thigh.
        left=0.143 * side,
        bottom=0.377,
        top=0.485,
        swing=-foot_swing / 2,
        fidget_gain=1.0,
    )
    return concatenate_solids([upper_arm, forearm, hand])


def _create_standing_leg(side: float) -> Solids:
    left = 0.055 * side
    swing = _FOOT_SWING * side
    foot = _create_segment(
        BodySegment.FOOT, half_x=0.076, half_y=0.028, forward=0.035, left=left, top=0.045, swing=swing
    )
    leg = _create_segment(BodySegment.LEG, radius=0.042, left=left, bottom=0.045, top=_HIP_HEIGHT, swing=swing / 2)
    return concatenate_solids([foot, leg])


def _create_seated_leg(side: float) -> Solids:
    """Return a leg whose thigh is horizontal at the standing hip height. The caller lowers it to the seat."""
    left = 0.055 * side
    knee_top = _HIP_HEIGHT + 0.075
    sole_height = _HIP_HEIGHT + 0.02 - _KNEE_HEIGHT
    thigh = _create_segment(
        BodySegment.LEG,
        half_x=_THIGH_LENGTH / 2,
        half_y=0.042,
        forward=_THIGH_LENGTH / 2,
        left=left,
        bottom=_HIP_HEIGHT,
        top=knee_top,
    )
    shin = _create_segment(
        BodySegment.LEG, radius=0.036, forward=_THIGH_LENGTH, left=left, bottom=sole_height, top=knee_top
    )
    foot = _create_segment(
        BodySegment.FOOT,
        half_x=0.076,
        half_y=0.028,
        forward=_THIGH_LENGTH + 0.035,
        left=left,
        bottom=sole_height,
        top=sole_height + 0.045,
    )
    return concatenate_solids([thigh, shin, foot])


def _create_seat(seat: SeatType) -> Solids:
    """Return the solids of a seat. Its dimensions are in m and do not scale with the person."""
    top_m = SEAT_HEIGHTS_M[seat]
    if seat == "stool":
        base = create_solids(1, radius=0.2, top=0.04)
        column = create_solids(1, radius=0.03, top=top_m)
        cushion = create_solids(1, radius=0.18, bottom=top_m - 0.06, top=top_m)
        return concatenate_solids([base, column, cushion])

    cushion = create_solids(1, half_x=0.21, half_y=0.21, forward=0.06, bottom=top_m - 0.05, top=top_m)
    backrest = create_solids(1, half_x=0.015, half_y=0.21, forward=-0.15, bottom=top_m, top=top_m + 0.42)
    if seat == "chair":
        legs = [
            create_solids(1, radius=0.015, forward=forward_m, left=0.19 * side, top=top_m)
            for forward_m in (-0.13, 0.25)
            for side in _SIDE_SIGNS
        ]
        return concatenate_solids([cushion, backrest, *legs])

    wheels = [create_solids(1, half_x=0.3, half_y=0.02, left=0.3 * side, top=0.6) for side in _SIDE_SIGNS]
    battery = create_solids(1, half_x=0.15, half_y=0.16, bottom=0.08, top=top_m - 0.05)
    return concatenate_solids([cushion, backrest, *wheels, battery])
