import pytest
from pepper_model.geometry.se2 import Twist
from pepper_model.robot.sensors import BEAM_COUNT
from support.mapping_harness import BOX, MappingHarness
from support.scenes import TABLE, create_room_scene


def test_integrate_scan_beam_under_table_keeps_depth_points():
    harness = MappingHarness(create_room_scene(obstacles=[TABLE]))
    harness.run_steps(10)
    assert harness.count_depth_points((3.6, 3), 0.3) > 5
    harness.run_steps(3, yaw=2.0)
    stored_count = harness.count_depth_points((3.6, 3), 0.3)
    assert stored_count > 5
    harness.run_steps(60, yaw=2.0)
    assert harness.beams.free_range_m[BEAM_COUNT // 2] > 2.5
    assert harness.count_depth_points((3.6, 3), 0.3) == stored_count


def test_integrate_scan_points_between_lasers_are_kept():
    harness = MappingHarness(create_room_scene(obstacles=[BOX]))
    harness.run_steps(15)
    harness.run_steps(18, Twist(0.0, 0.0, 0.5), yaw=1.5)
    harness.run_steps(10, yaw=1.5)
    assert harness.simulator.pose.yaw == pytest.approx(0.9, abs=0.1)
    stored_count = harness.count_laser_points((4, 3), 0.4)
    assert stored_count > 0
    harness.simulator.solids["x"][-1] = 100.0
    harness.run_steps(20, yaw=1.5)
    assert harness.count_laser_points((4, 3), 0.4) == stored_count
