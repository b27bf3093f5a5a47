import pytest
from pepper_evaluation.falsification.plausibility import is_plausible
from support.scenes import create_doorway_scene


@pytest.mark.parametrize(
    ("contents", "expected"),
    [
        ({"people": [{"pose": (4, 3, 0)}]}, True),
        ({"people": [{"pose": (4, 1, 0)}]}, False),
        ({"people": [{"pose": (5, 3, 0)}, {"pose": (5.1, 3, 0)}]}, False),
        ({"people": [{"path": [(6, 3), (3, 3)]}]}, True),
        ({"people": [{"path": [(6, 1), (3, 1)]}]}, False),
        ({"obstacles": [{"type": "drop", "pose": (2, 4.1, 0), "size": (1, 1)}]}, False),
        ({"obstacles": [{"type": "box", "pose": (2, 4.1, 0), "size": (1, 1), "height": 1}]}, True),
        ({"obstacles": [{"type": "box", "pose": (2, 3.5, 0), "size": (1, 1), "height": 1}]}, False),
    ],
)
def test_is_plausible_rejects_overlaps_and_unsafe_starts(contents, expected):
    assert is_plausible(create_doorway_scene(**contents).scenario) == expected
