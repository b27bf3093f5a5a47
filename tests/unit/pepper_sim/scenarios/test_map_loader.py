import math

import cv2
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from pepper_localmap.grid import Grid
from pepper_model.errors import InputError
from pepper_model.geometry.se2 import IDENTITY_POSE, Pose
from pepper_sim.physics.clearance import compute_clearance
from pepper_sim.physics.primitives import NO_OWNER
from pepper_sim.scenarios.map_loader import extract_walls, load_keep_out_mask, load_obstacle_grid, load_occupancy_grid
from PIL import Image

MAP_YAML = "image: map.png\nresolution: 0.5\norigin: [1, 2, 0]\nnegate: 0\noccupied_thresh: 0.65\nfree_thresh: 0.196\n"
PIXELS = np.array([[254, 205, 0], [254, 254, 254]], np.uint8)
EXPECTED_OBSTACLES = [[False, False, False], [False, True, True]]


def write_map(directory, pixels=PIXELS, yaml_text=MAP_YAML):
    cv2.imwrite(str(directory / "map.png"), pixels)
    (directory / "map.yaml").write_text(yaml_text)
    return directory / "map.yaml"


def load_first_row(directory, yaml_text=MAP_YAML):
    """Return the first row of occupancy values for the `map.png` that is already in `directory`."""
    (directory / "map.yaml").write_text(yaml_text)
    return load_occupancy_grid(directory / "map.yaml").cells[0].tolist()


@pytest.mark.parametrize(
    ("pixels", "yaml_text"),
    [
        (PIXELS, MAP_YAML),
        (255 - PIXELS, MAP_YAML.replace("negate: 0", "negate: true")),
        (np.dstack([PIXELS] * 3), MAP_YAML + "mode: scale\n"),
        (PIXELS.astype(np.uint16) * 257, MAP_YAML),
        (np.dstack([np.full_like(PIXELS, 254)] * 3 + [np.where(PIXELS == 254, 255, 0).astype(np.uint8)]), MAP_YAML),
        (np.array([[0, 255, 100], [0, 0, 0]], np.uint8), MAP_YAML + "mode: raw\n"),
    ],
    ids=["gray", "negated", "color", "16-bit", "alpha", "raw"],
)
def test_load_obstacle_grid_every_encoding_marks_unknown_and_occupied_cells(tmp_path, pixels, yaml_text):
    centers = np.stack(np.meshgrid([1.25, 1.75, 2.25], [2.25, 2.75]), axis=-1)
    grid = load_obstacle_grid(write_map(tmp_path, pixels, yaml_text))
    assert grid.get_values(centers).tolist() == EXPECTED_OBSTACLES


@pytest.mark.parametrize(
    ("yaml_text", "message"),
    [
        (MAP_YAML.replace("resolution: 0.5\n", ""), "resolution: is missing"),
        (MAP_YAML.replace("0.5", "-1"), "resolution: should be greater"),
        (MAP_YAML.replace("map.png", "gone.pgm"), r"image: .*gone\.pgm: cannot be read"),
        (MAP_YAML.replace("map.png", "map.yaml"), "image: .* not a whole PGM, PNG"),
        (MAP_YAML.replace("0.196", "0.9"), "free_thresh: .* swap"),
    ],
)
def test_load_obstacle_grid_invalid_map_names_the_file_the_key_and_the_remedy(tmp_path, yaml_text, message):
    with pytest.raises(InputError, match=rf"map\.yaml: {message}"):
        load_obstacle_grid(write_map(tmp_path, yaml_text=yaml_text))


@given(st.floats(-math.pi, math.pi))
def test_load_obstacle_grid_origin_yaw_rotates_the_map_about_its_origin(tmp_path_factory, yaw_rad):
    path = write_map(tmp_path_factory.mktemp("map"), yaml_text=MAP_YAML.replace("2, 0]", f"2, {yaw_rad!r}]"))
    centers = Pose(1.0, 2.0, yaw_rad).to_parent(np.stack(np.meshgrid([0.25, 0.75, 1.25], [0.25, 0.75]), axis=-1))
    assert load_obstacle_grid(path).get_values(centers).tolist() == EXPECTED_OBSTACLES


def test_load_obstacle_grid_image_path_asks_for_the_yaml_file(tmp_path):
    with pytest.raises(InputError, match="name the map's YAML"):
        load_obstacle_grid(tmp_path / "lab.pgm")


@pytest.mark.parametrize(
    ("mode_line", "negate", "expected"),
    [
        ("", 0, [100, 100, 100, -1, -1, -1, 0, 0]),
        ("", 1, [0, 0, -1, -1, -1, 100, 100, 100]),
        ("mode: Scale", 0, [100, 100, 100, -1, -1, -1, 0, 0]),
        ("mode: raw", 1, [0, -1, 100, -1, -1, -1, -1, -1]),
    ],
)
def test_load_occupancy_grid_intensities_on_thresholds_match_map_server(tmp_path, mode_line, negate, expected):
    Image.fromarray(np.uint8([[0, 51, 100, 112, 128, 203, 204, 255]])).save(tmp_path / "map.png")
    yaml_text = MAP_YAML.replace("0.196", "0.2").replace("0.65", "0.6").replace("negate: 0", f"negate: {negate}")
    assert load_first_row(tmp_path, yaml_text + mode_line) == expected


def test_load_occupancy_grid_color_image_is_classified_by_luma(tmp_path):
    red_green_blue_yellow_magenta = [(255, 0, 0), (0, 255, 0), (0, 0, 255), (255, 255, 0), (255, 0, 255)]
    rgb_image = Image.fromarray(np.uint8([red_green_blue_yellow_magenta]))
    for image in (rgb_image, rgb_image.quantize(), rgb_image.convert("RGBA")):
        image.save(tmp_path / "map.png")
        assert load_first_row(tmp_path) == [100, -1, 100, 0, -1]


def test_load_occupancy_grid_transparent_pixel_is_unknown(tmp_path):
    gray_image = Image.fromarray(np.uint8([[0, 254, 255]]))
    alpha_image = Image.merge("LA", [gray_image, Image.fromarray(np.uint8([[255, 254, 255]]))])
    image_16_bit = Image.fromarray(np.uint16([[0, 254 * 257, 65535]]))
    for image, save_options in (
        (alpha_image, {}),
        (gray_image, {"transparency": 254}),
        (gray_image.convert("P"), {"transparency": 254}),
        (image_16_bit, {"transparency": 254 * 257}),
    ):
        image.save(tmp_path / "map.png", **save_options)
        assert load_first_row(tmp_path) == [100, -1, 0]


def test_load_occupancy_grid_raw_mode_ignores_transparency(tmp_path):
    Image.new("LA", (1, 1), (100, 0)).save(tmp_path / "map.png")
    assert load_first_row(tmp_path, MAP_YAML + "mode: raw") == [100]


@pytest.mark.parametrize(
    "content",
    [
        b"P5\n# CREATOR: map_saver\n3 1\n255\n\x00\xcd\xfe",
        b"P2\r\n3 1\r\n255\r\n0 205 254\r\n",
        b"P2 3 1 1000 0 500 1000\n",
        b"P5 3 1 4095\n\x00\x00\x08\x00\x0f\xff",
    ],
)
def test_load_occupancy_grid_pgm_is_scaled_by_its_maximum_value(tmp_path, content):
    (tmp_path / "map.png").write_bytes(content)
    assert load_first_row(tmp_path) == [100, -1, 0]


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (b"P5 9000 9000 255\n", "more than 64,000,000 pixels"),
        (b"P5 90000 90000 255\n", "pixels"),
        (b"P5 9 9 255\n.", "whole"),
    ],
)
def test_load_occupancy_grid_oversized_or_truncated_image_is_rejected(tmp_path, content, message):
    (tmp_path / "map.png").write_bytes(content)
    with pytest.raises(InputError, match=message):
        load_first_row(tmp_path)


def test_load_keep_out_mask_maximum_threshold_still_forbids_black(tmp_path):
    mask = load_keep_out_mask(write_map(tmp_path, yaml_text=MAP_YAML.replace("0.65", "1")))
    assert mask.cells.tolist() == [[False, False, False], [False, False, True]]


@given(st.integers(0, 10_000), st.floats(-math.pi, math.pi))
def test_extract_walls_random_grid_covers_the_boundary_cells_and_no_free_cell(seed, yaw_rad):
    cells = np.random.default_rng(seed).random((7, 9)) < 0.3
    grid = Grid(cells, 0.1, Pose(1.0, -2.0, yaw_rad))
    walls = extract_walls(grid)
    is_near_free = cv2.dilate((~cells).view(np.uint8), np.ones((3, 3))) > 0
    for (x, y), is_obstacle in zip(grid.get_centers(*np.nonzero(is_near_free)), cells[is_near_free], strict=True):
        assert (compute_clearance(walls, x, y, 1.0, NO_OWNER) < 0.04) == is_obstacle


@pytest.mark.parametrize("is_transposed", [False, True])
def test_extract_walls_thick_wall_along_either_axis_is_one_box(is_transposed):
    cells = np.zeros((60, 60), bool)
    cells[5:55, 30:32] = True
    (wall,) = extract_walls(Grid(np.ascontiguousarray(cells.T if is_transposed else cells), 0.1, IDENTITY_POSE))
    assert sorted((wall.half_x, wall.half_y)) == pytest.approx([0.1, 2.5])
