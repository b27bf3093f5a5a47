import numpy as np
import pytest
from pepper_perception.detection.annotations import ArmAnnotation
from pepper_perception.detection.metrics import is_hit

ARM = ArmAnnotation(np.array((0.0, 0.0)), np.array((0.0, 100.0)), np.array((0.0, 200.0)), is_wrist_visible=True)


@pytest.mark.parametrize(
    ("limb_type", "point", "expected"),
    [
        ("hand", (34, 230), True),
        ("hand", (36, 230), False),
        ("arm", (19, 150), True),
        ("arm", (19, 50), True),
        ("arm", (21, 150), False),
    ],
)
def test_is_hit_tolerance_is_proportional_to_forearm_length(limb_type, point, expected):
    assert is_hit(limb_type, np.array(point), [ARM], ARM.forearm_length_px) == expected


def test_is_hit_no_annotated_arm_is_false():
    assert not is_hit("hand", np.zeros(2), [], 100.0)
