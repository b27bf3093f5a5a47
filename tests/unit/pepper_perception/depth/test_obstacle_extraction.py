import cv2
import numpy as np
import pytest
from pepper_model.robot.sensors import DEPTH_CAMERA, Camera
from pepper_perception.depth.depth_scan import PREFERRED_POINT_HEIGHT_M, DepthScan
from pepper_perception.depth.obstacle_extraction import HEIGHT_BAND_M, SPARSE_CLEARING_MARGIN_M
from pepper_sim.generators.rooms import generate_clutter_scene
from pepper_sim.sensors.analytic_depth import DepthScanCaster, cast_depth_scan
from support.depth_images import process_depth_image, render_floor
from support.scenes import (
    DRIFT_FREE_PARAMETERS,
    TABLE,
    create_gaze_positions,
    create_posed_simulator,
    create_room_scene,
)

CENTER_COLUMNS = slice(18, 30)
GAZE = create_gaze_positions()


def scan_room(obstacles):
    simulator = create_posed_simulator(create_room_scene(obstacles=obstacles), GAZE, DRIFT_FREE_PARAMETERS)
    depth_scan, _ = process_depth_image(simulator.render_depth_image(), GAZE)
    return depth_scan


def test_extract_depth_scan_table_reports_table_top():
    depth_scan = scan_room([TABLE])
    assert depth_scan.is_hit[CENTER_COLUMNS].all()
    assert not depth_scan.is_cliff.any()
    assert depth_scan.hit_forward_m[CENTER_COLUMNS] + depth_scan.pose.x == pytest.approx(1.6, abs=0.03)
    assert depth_scan.hit_height_m[CENTER_COLUMNS] == pytest.approx(0.73, abs=0.04)


def test_extract_depth_scan_empty_floor_has_no_hits():
    assert not scan_room([]).is_hit[CENTER_COLUMNS].any()


def test_extract_depth_scan_wall_is_reported_near_preferred_height():
    depth_scan = scan_room([{"type": "box", "pose": (3.5, 3, 0), "size": (0.1, 3), "height": 2.0}])
    assert depth_scan.hit_height_m[CENTER_COLUMNS] == pytest.approx(PREFERRED_POINT_HEIGHT_M, abs=HEIGHT_BAND_M)


def test_extract_depth_scan_invalid_image_is_neither_free_nor_hit():
    depth_scan, accumulator = process_depth_image(np.zeros((120, 160), np.uint16), GAZE)
    assert not depth_scan.free_range_m.any()
    assert not depth_scan.is_hit.any()
    assert accumulator.compute_invalid_fractions(depth_scan) == (1.0, 1.0)


def test_extract_depth_scan_cliff_with_steady_head_is_reported_at_its_edge():
    depth_scan, _ = process_depth_image(render_floor(GAZE, cliff_x_m=2.0), GAZE, frame_count=2)
    assert depth_scan.is_hit[CENTER_COLUMNS].all()
    assert depth_scan.is_cliff[CENTER_COLUMNS].all()
    assert depth_scan.hit_forward_m[CENTER_COLUMNS] + depth_scan.pose.x == pytest.approx(2.0, abs=0.05)


def test_extract_depth_scan_cliff_after_pitch_change_is_neither_hit_nor_free():
    depth_scan, _ = process_depth_image(render_floor(GAZE, cliff_x_m=2.0), GAZE)
    assert not depth_scan.is_hit.any()
    assert depth_scan.free_range_m[CENTER_COLUMNS].max() < 2.05


def test_extract_depth_scan_sparse_column_clears_less_than_its_free_range():
    depth_mm = render_floor(GAZE)
    depth_mm[::2] = 0
    depth_scan, _ = process_depth_image(depth_mm, GAZE)
    margins_m = depth_scan.free_range_m - depth_scan.clearing_range_m
    assert margins_m[CENTER_COLUMNS] == pytest.approx(SPARSE_CLEARING_MARGIN_M)


def test_extract_depth_scan_rendered_clutter_matches_analytic_scan():
    rng = np.random.default_rng(0)
    errors_m = []
    for seed in range(200_000, 200_025):
        joint_positions = create_gaze_positions(rng.uniform(-1.5, 1.5), rng.uniform(0.0, 0.63))
        simulator = create_posed_simulator(generate_clutter_scene(seed), joint_positions)
        analytic_scan = DepthScan.create()
        cast_depth_scan(DepthScanCaster.create(), simulator.robot, simulator.solids, analytic_scan)
        depth_scan, _ = process_depth_image(simulator.render_depth_image(), joint_positions)
        has_hit = (analytic_scan.is_hit | depth_scan.is_hit) > 0
        errors_m.extend(abs(analytic_scan.hit_forward_m[has_hit] - depth_scan.hit_forward_m[has_hit]))
    assert len(errors_m) > 300
    assert np.median(errors_m) < 0.02
    assert np.mean(np.array(errors_m) < 0.1) > 0.85  # The scans differ in columns at the edge of an object.


def test_extract_depth_scan_real_image_of_people_reports_nearest_person(data):
    depth_mm = cv2.imread(str(data / "depth" / "pcl_five_people_depth.png"), cv2.IMREAD_UNCHANGED)
    kinect = Camera(DEPTH_CAMERA.mount_offset_m, 640, 480, 525.0, 525.0, 319.5, 239.5, 0.4, 8.0)
    depth_scan, _ = process_depth_image(depth_mm, create_gaze_positions(pitch=0.0), kinect)
    center_mm = depth_mm[200:280, 100:540]
    assert depth_scan.is_hit.sum() > 24
    assert depth_scan.hit_forward_m.min() == pytest.approx(center_mm[center_mm > 0].min() / 1000, abs=0.35)
