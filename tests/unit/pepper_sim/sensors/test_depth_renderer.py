import numpy as np
import pytest
from support.scenes import create_gaze_positions, create_posed_simulator, create_room_scene

IMAGE_CENTER = (slice(50, 70), slice(70, 90))


def render_image_center(obstacles):
    simulator = create_posed_simulator(create_room_scene(obstacles=obstacles), create_gaze_positions(pitch=0))
    return simulator.render_depth_image()[IMAGE_CENTER]


def create_panel(surface):
    return {"type": "box", "pose": (4.05, 3, 0), "size": (0.1, 3), "height": 2, "surface": surface}


def test_render_depth_wall_inside_the_blind_zone_gives_no_valid_pixel():
    simulator = create_posed_simulator(create_room_scene(start=(7.65, 3, 0)), create_gaze_positions(pitch=0))
    assert not simulator.read_sensors().depth_mm.any()


@pytest.mark.parametrize(("surface", "expected_mm"), [("matte", 2000), ("black", 0), ("glass", 6000)])
def test_render_depth_panel_ahead_depends_on_its_surface(surface, expected_mm):
    assert np.median(render_image_center([create_panel(surface)])) == pytest.approx(expected_mm, abs=50)


def test_render_depth_sunlight_invalidates_its_fraction_of_the_pixels():
    sunlight = {"type": "sunlight", "pose": (4, 3, 0), "size": (1, 3), "blank": 0.6}
    assert np.mean(render_image_center([create_panel("matte"), sunlight]) == 0) == pytest.approx(0.6, abs=0.08)
