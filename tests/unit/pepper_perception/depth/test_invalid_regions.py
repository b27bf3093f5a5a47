import pytest
from pepper_perception.depth.invalid_regions import NO_ROW
from support.depth_images import process_depth_image, render_floor
from support.scenes import create_gaze_positions

CENTER_COLUMN = 24


def find_regions(invalid_rows):
    """Return the regions of an image of the floor in whose center `invalid_rows` have no depth."""
    joint_positions = create_gaze_positions()
    depth_mm = render_floor(joint_positions)
    depth_mm[invalid_rows, 60:100] = 0
    _, accumulator = process_depth_image(depth_mm, joint_positions)
    return accumulator.invalid_regions


@pytest.mark.parametrize("invalid_rows", [slice(0), slice(90, 96)], ids=["distant floor only", "two blocks high"])
def test_find_invalid_regions_distant_floor_or_small_gap_is_ignored(invalid_rows):
    regions = find_regions(invalid_rows)
    assert (regions.first_invalid_row == NO_ROW).all()
    assert not regions.is_blind.any()


def test_find_invalid_regions_patch_above_visible_floor_has_its_bottom_row():
    regions = find_regions(slice(75, 90))
    assert regions.first_invalid_row[CENTER_COLUMN] == 10
    assert regions.first_invalid_row[0] == NO_ROW
    assert not regions.is_blind.any()


def test_find_invalid_regions_patch_at_bottom_of_image_is_blind():
    regions = find_regions(slice(100, 120))
    assert regions.is_blind[CENTER_COLUMN]
    assert not regions.is_blind[0]
