"""Gaps barely wider than the base, and corridors too narrow for passing."""

import numpy as np
import pytest
from support.scenes import create_room_scene, run_recorded_episode


def create_box(x, y, length_m, width_m, **fields):
    return {"type": "box", "pose": (x, y, 0), "size": (length_m, width_m), "height": 2.5, **fields}


@pytest.mark.parametrize("seed", range(4))
@pytest.mark.parametrize(("width_m", "expected_outcome"), [(0.7, "arrived"), (0.56, "blocked")])
def test_navigation_gap_between_wall_and_cupboard_is_used_only_if_wide_enough(seed, width_m, expected_outcome):
    cupboard = create_box(3, (3 + width_m) / 2, 0.6, 3 - width_m, height=0.7)
    scene = create_room_scene(start=(1, 1.2, 0), goal=(5, 1), size=(6, 3), obstacles=[cupboard])
    result, _, _ = run_recorded_episode(scene, seed)
    assert result.outcome == expected_outcome


def test_navigation_pedestrian_in_dead_end_is_let_out():
    corridor = [create_box(7.5, y, 3, 2.45, mapped=True) for y in (1.225, 4.775)]
    pedestrian = {"path": [(8.5, 3), *((x, 3) for x in np.arange(8, 0.4, -0.5))], "speed": 0.6}
    scene = create_room_scene(start=(6.3, 3, 0), goal=(8.5, 3), size=(9, 6), obstacles=corridor, people=[pedestrian])
    result, recorder, states = run_recorded_episode(scene)
    assert "give way" in states
    assert result.outcome == "arrived"
    assert max(abs(row.y - 3) for row in recorder.rows) > 0.55
