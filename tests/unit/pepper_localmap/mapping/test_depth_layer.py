from pepper_model.geometry.se2 import Twist
from support.mapping_harness import BOX, MappingHarness
from support.scenes import TABLE, create_room_scene


def test_integrate_depth_scan_table_edge_below_image_is_kept():
    harness = MappingHarness(create_room_scene(obstacles=[TABLE]))
    harness.run_steps(50, Twist(0.25, 0.0, 0.0))
    harness.run_steps(30)
    assert 3.6 - harness.simulator.pose.x < 0.4
    assert harness.count_depth_points((3.6, 3), 0.06) > 0


def test_sensor_layers_removed_obstacle_is_cleared():
    harness = MappingHarness(create_room_scene(obstacles=[BOX]))
    harness.run_steps(15)
    assert harness.count_depth_points((4, 3), 0.4) > 3
    assert harness.count_laser_points((4, 3), 0.4) >= 3
    harness.simulator.solids["x"][-1] = 100.0
    harness.run_steps(8)
    assert harness.count_depth_points((4, 3), 0.4) == 0
    assert harness.count_laser_points((4, 3), 0.4) == 0


def test_integrate_depth_scan_pedestrian_leaving_image_leaves_no_points():
    pedestrian = {"path": [(3.8, 0.5), (3.8, 5.5)], "speed": 1.0, "aware": False}
    harness = MappingHarness(create_room_scene(people=[pedestrian]))
    while harness.simulator.people[0].y < 3:
        harness.run_steps(1)
    assert harness.count_depth_points((3.8, 3), 0.5) > 0
    harness.run_steps(15, yaw=2.0)
    assert harness.count_depth_points((3.8, 3), 0.4) == 0


def test_integrate_depth_scan_floor_is_observed_only_where_low_obstacle_would_be_visible():
    harness = MappingHarness(create_room_scene(obstacles=[BOX]))
    harness.run_steps(6)
    assert harness.is_observed(3.5, 3)
    assert not harness.is_observed(4.5, 3)  # Behind the box.
    assert not harness.is_observed(2.7, 3)  # Below the image.
    assert not harness.is_observed(2, 4.5)  # Covered only by a laser.
    harness.run_steps(6, pitch=0.63)
    assert harness.is_observed(2.7, 3)
