from dataclasses import replace

import numpy as np
import pytest
from pepper_model.robot.joints import JOINT_COUNT
from pepper_perception.depth.depth_scan import DepthScan
from pepper_perception.depth.obstacle_extraction import DepthAccumulator, extract_depth_scan
from support.depth_images import load_kinect_frame, process_depth_image
from support.scenes import DRIFT_FREE_PARAMETERS, create_gaze_positions, create_posed_simulator, create_room_scene

CENTER_COLUMNS = slice(22, 26)
ROBOT_X_M = 2.0
STEREO_PARAMETERS = replace(DRIFT_FREE_PARAMETERS, has_stereo_depth=True)
SENSORS = pytest.mark.parametrize("parameters", [DRIFT_FREE_PARAMETERS, STEREO_PARAMETERS], ids=["xtion", "stereo"])


def scan_hall(parameters=DRIFT_FREE_PARAMETERS, pitch_rad=0.26, frame_count=2, **contents):
    """Return the scans of a robot at `ROBOT_X_M` that looks along x, without the first, which follows head motion."""
    joint_positions = create_gaze_positions(pitch=pitch_rad)
    scene = create_room_scene(start=(ROBOT_X_M, 6, 0), size=(14, 12), **contents)
    simulator = create_posed_simulator(scene, joint_positions, parameters)
    accumulator = DepthAccumulator.create()
    depth_scans = DepthScan.create_array(frame_count)
    for depth_scan in depth_scans:
        extract_depth_scan(simulator.render_depth_image(), simulator.camera, joint_positions, accumulator, depth_scan)
    return depth_scans[1:]


def create_step(edge_range_m, depth_m):
    return {"type": "drop", "pose": (ROBOT_X_M + edge_range_m + 3, 6, 0), "size": (6, 12), "depth": depth_m}


def create_slab(range_m, height_m, y_m=6.0, width_m=0.5):
    return {"type": "box", "pose": (ROBOT_X_M + range_m + 0.15, y_m, 0), "size": (0.3, width_m), "height": height_m}


def get_hit_ranges(depth_scan):
    return depth_scan.hit_forward_m[CENTER_COLUMNS] + depth_scan.pose.x


@SENSORS
@pytest.mark.parametrize("pitch_rad", [0.26, 0.63])
def test_floor_profile_flat_floor_is_level_and_has_no_phantoms(parameters, pitch_rad):
    depth_scans = scan_hall(parameters, pitch_rad, 31)
    assert depth_scans["is_hit"].sum() + depth_scans["has_low_obstacle"].sum() <= 1
    assert np.median(depth_scans["level_range_m"]) > 1.8


def test_floor_profile_noisier_camera_claims_less_level_floor():
    (xtion_scan,) = scan_hall()
    (stereo_scan,) = scan_hall(STEREO_PARAMETERS)
    assert np.median(stereo_scan.level_range_m) < np.median(xtion_scan.level_range_m) - 0.5
    assert stereo_scan.height_resolution_per_m > 2 * xtion_scan.height_resolution_per_m


@pytest.mark.parametrize(
    ("parameters", "pitch_rad", "edge_range_m"),
    [(DRIFT_FREE_PARAMETERS, 0.26, 1.9), (DRIFT_FREE_PARAMETERS, 0.26, 2.8), (STEREO_PARAMETERS, 0.63, 1.3)],
)
@pytest.mark.parametrize("depth_m", [0.05, 0.12])
def test_floor_profile_step_down_is_a_cliff_that_ends_the_level_floor(parameters, pitch_rad, edge_range_m, depth_m):
    (depth_scan,) = scan_hall(parameters, pitch_rad, obstacles=[create_step(edge_range_m, depth_m)])
    assert depth_scan.is_cliff[CENTER_COLUMNS].all()
    assert get_hit_ranges(depth_scan) == pytest.approx(edge_range_m, abs=0.12)
    assert (depth_scan.level_range_m <= depth_scan.hit_forward_m).all()


@SENSORS
def test_floor_profile_only_lower_floor_in_view_is_not_level(parameters):
    (depth_scan,) = scan_hall(parameters, obstacles=[create_step(0.8, 0.05)])
    assert not depth_scan.level_range_m.any()


@pytest.mark.parametrize("range_m", [1.8, 2.6])
@pytest.mark.parametrize("height_m", [0.03, 0.09])
def test_floor_profile_low_object_is_reported_and_hides_nothing(range_m, height_m):
    (depth_scan,) = scan_hall(obstacles=[create_slab(range_m, height_m), create_slab(3.5, 1.5, width_m=1.0)])
    obstacles = depth_scan.low_obstacles[CENTER_COLUMNS]
    assert depth_scan.has_low_obstacle[CENTER_COLUMNS].all()
    assert obstacles["forward_m"] + depth_scan.pose.x == pytest.approx(range_m, rel=0.04)  # One row of blocks.
    assert obstacles["height_m"].min() > 0.02
    assert obstacles["height_m"].max() < height_m + 0.02
    assert np.median(get_hit_ranges(depth_scan)) == pytest.approx(3.5, abs=0.06)


def test_floor_profile_door_threshold_is_level():
    (depth_scan,) = scan_hall(pitch_rad=0.63, obstacles=[create_slab(1.2, 0.01)])
    assert depth_scan.level_range_m[CENTER_COLUMNS].min() > 2.5


def test_floor_profile_gap_between_low_objects_keeps_its_width():
    slabs = [create_slab(0.95, 0.05, 6 + side * (0.305 + 0.25)) for side in (-1, 1)]
    (depth_scan,) = scan_hall(pitch_rad=0.63, obstacles=slabs)
    lateral_offsets_m = depth_scan.low_obstacles["left_m"][depth_scan.has_low_obstacle > 0] + depth_scan.pose.y
    assert np.abs(lateral_offsets_m).min() == pytest.approx(0.305, abs=0.015)


def test_floor_profile_shoe_before_leg_only_ends_the_level_floor():
    (depth_scan,) = scan_hall(obstacles=[create_slab(1.8, 0.07), create_slab(2.0, 1.5)])
    assert get_hit_ranges(depth_scan) == pytest.approx(2.0, abs=0.04)
    assert not depth_scan.has_low_obstacle[CENTER_COLUMNS].any()
    assert depth_scan.level_range_m[CENTER_COLUMNS].max() + depth_scan.pose.x < 1.85


def test_floor_profile_base_plate_below_the_lasers_is_reported_beside_its_post():
    (depth_scan,) = scan_hall(obstacles=[create_slab(1.8, 0.03), create_slab(1.95, 1.5)])
    assert depth_scan.has_low_obstacle[CENTER_COLUMNS].all()


def test_floor_profile_black_mat_ends_the_level_floor():
    (depth_scan,) = scan_hall(obstacles=[create_slab(1.9, 0.03) | {"surface": "black"}])
    assert depth_scan.level_range_m[CENTER_COLUMNS] + depth_scan.pose.x == pytest.approx(1.9, abs=0.12)


@pytest.mark.parametrize(
    ("name", "min_level_column_count"),
    [("capture1", 35), ("capture3", 40), ("capture5", 40), ("five_people", 0), ("office1", 0)],
)
def test_floor_profile_real_frame_has_plausible_noise_and_no_cliff(name, min_level_column_count, data):
    depth_mm, camera = load_kinect_frame(data / "depth" / f"pcl_{name}_depth.png")
    depth_scan, accumulator = process_depth_image(depth_mm, np.zeros(JOINT_COUNT), camera, frame_count=2)
    assert 0.001 < accumulator.floor_fit.pixel_noise_per_m < 0.002
    assert not depth_scan.is_cliff.any()
    assert np.count_nonzero(depth_scan.level_range_m) >= min_level_column_count
