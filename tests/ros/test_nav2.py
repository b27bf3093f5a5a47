"""The whole stack under real Nav2 and AMCL, through `ros2 launch`."""

import re
import shutil
import subprocess
from importlib.util import find_spec
from pathlib import Path

import cv2
import numpy as np
import pytest
import yaml
from action_msgs.msg import GoalStatus
from geometry_msgs.msg import PoseStamped, Twist
from harness import create_doorway_scenario, get_executable_path
from launch_process import LaunchProcess, requires_nav2
from mapping_run import fit_map_to_scenario, run_round_trip, transform_map_to_world
from nav2_msgs import action
from pepper_model.robot.collision_geometry import is_outside_footprint
from pepper_runtime.inputs.message_conversion import parse_joint_positions
from sensor_msgs.msg import JointState

pytestmark = requires_nav2

CONTROLLERS = ["drive", "mppi"]
MAX_CONTACT_SPEED_MPS = 0.1


@pytest.fixture
def run_episode(tmp_path):
    """A function that launches a scenario until it ends, and returns the result with the launch output as `log`."""

    def run(scenario, launch_file="sim", **arguments):
        with LaunchProcess(tmp_path, launch_file, scenario=scenario, out=tmp_path / "out", **arguments) as launch:
            result = launch.wait_for_result()
        print(launch.log)
        return result | {"log": launch.log}

    return run


@pytest.fixture
def write_scenario(tmp_path):
    """A function that writes a scenario dict to a file, and returns its path."""

    def write(scenario):
        path = tmp_path / "scenario.yaml"
        path.write_text(yaml.safe_dump(scenario))
        return path

    return write


@pytest.fixture
def scenario_directory(data):
    return data.parent / "scenarios"


def create_map_pose(x_m, y_m):
    pose = PoseStamped()
    pose.header.frame_id = "map"
    pose.pose.position.x = x_m
    pose.pose.position.y = y_m
    return pose


def send_navigation_goal(launch, x_m, y_m):
    goal = action.NavigateToPose.Goal(pose=create_map_pose(x_m, y_m))
    return launch.send_goal(action.NavigateToPose, "navigate_to_pose", goal)


@pytest.mark.parametrize("seed", range(10))
@pytest.mark.parametrize("controller", CONTROLLERS)
def test_unfreeze_tree_person_blocks_planner_touches_hand_and_arrives(
    run_episode, scenario_directory, controller, seed
):
    result = run_episode(scenario_directory / "robocup-doorway.yaml", controller=controller, seed=seed)
    assert result["outcome"] == "arrived"
    assert {touch["part"] for touch in result["touches"]} == {"hand"}
    assert max(touch["speed_mps"] for touch in result["touches"]) < MAX_CONTACT_SPEED_MPS


@pytest.mark.parametrize("controller", CONTROLLERS)
def test_stock_tree_person_blocks_planner_aborts(run_episode, scenario_directory, controller):
    result = run_episode(scenario_directory / "robocup-doorway.yaml", controller=controller, recovery="stock")
    assert result["touches"] == []
    # Nav2's BackUp reverses without sensor coverage, and occasionally hits a wall before the tree aborts.
    recoveries = re.findall(r"Running (spin|wait|backup)", result["log"])
    has_reversed_into_wall = result["outcome"] == "collided" and recoveries[-1:] == ["backup"]
    assert result["outcome"] == "blocked" or has_reversed_into_wall


@pytest.mark.parametrize("controller", CONTROLLERS)
def test_unfreeze_tree_crate_blocks_door_runs_other_recoveries(run_episode, scenario_directory, controller):
    result = run_episode(scenario_directory / "crate-in-doorway.yaml", controller=controller)
    assert result["outcome"] == "blocked"
    assert result["touches"] == []
    assert "Pepper says" not in result["log"]
    assert result["log"].index("Running unfreeze") < result["log"].index("Running spin")


def test_sim_launch_unmapped_wall_finds_distant_door(run_episode, write_scenario):
    wall = {"type": "box", "pose": [4, 4.4, 0], "size": [0.1, 8.8], "height": 2.5}
    scenario = {"room": [8, 10], "robot": {"start": [2, 3, 0], "goal": [6, 2]}, "obstacles": [wall], "time_limit": 120}
    result = run_episode(write_scenario(scenario), localisation="simulated")
    assert result["outcome"] == "arrived"


@pytest.mark.skipif(not (shutil.which("gz") and find_spec("ros_gz_interfaces")), reason="needs Gazebo and its bridge")
def test_gazebo_launch_with_real_detector_touches_and_arrives(run_episode, tmp_path):
    subprocess.run(["pepper-nav", "backbone"], check=True)
    result = run_episode("party", "gazebo")
    assert result["outcome"] == "arrived"
    assert result["simulator"] == "gazebo"
    assert result["detections"] == "detector"
    assert result["touches"]
    assert "other" not in {touch["part"] for touch in result["touches"]}
    assert max(touch["speed_mps"] for touch in result["touches"]) < MAX_CONTACT_SPEED_MPS
    assert "This is Gazebo" in (tmp_path / "out" / "report.html").read_text()


def test_sim_launch_with_keep_out_mask_avoids_glass(run_episode, write_scenario, tmp_path):
    pixels = np.full((50, 70), 255, np.uint8)
    pixels[20:, 35] = 0
    cv2.imwrite(str(tmp_path / "mask.pgm"), pixels)
    thresholds = {"negate": 0, "occupied_thresh": 0.65, "free_thresh": 0.25}
    mask_path = tmp_path / "mask.yaml"
    mask_path.write_text(yaml.safe_dump({"image": "mask.pgm", "resolution": 0.1, "origin": [0, 0, 0], **thresholds}))
    glass = {"type": "box", "pose": [3.55, 1.5, 0], "size": [0.02, 3], "height": 2.0, "surface": "glass"}
    scenario = {"room": [7, 5], "robot": {"start": [1, 1, 0], "goal": [6, 1]}, "obstacles": [glass]}
    result = run_episode(write_scenario(scenario), keep_out=mask_path)
    assert "Received filter mask" in result["log"]
    assert result["outcome"] == "arrived"
    assert result["min_clearance_m"] > 0.1


def test_external_nav2_person_stops_collision_monitor_asks_and_arrives(run_episode, write_scenario):
    bystander = {"pose": [4, 1.6, 3.14], "yields_to": "speech"}
    scenario = {"room": [8, 2.8], "robot": {"start": [1, 1.4, 0], "goal": [7, 1.4]}, "people": [bystander]}
    result = run_episode(write_scenario(scenario), Path(__file__).with_name("user_nav2.launch.py"))
    assert "Robot to stop due to Stop polygon" in result["log"]
    assert result["log"].index("Failed to make progress") < result["log"].index("Pepper says")
    assert result["outcome"] == "arrived"
    assert result["touches"] == []


def test_planner_with_map_server_does_not_plan_through_wall_gaps(run_episode, scenario_directory, data):
    map_path = data / "maps" / "nagoya_gmapping.yaml"
    result = run_episode(scenario_directory / "robocup-doorway.yaml", map=map_path, seed=50)
    assert result["outcome"] == "arrived"
    assert result["path_m"] < 20


def test_sim_launch_with_namespace_and_d435_asks_and_arrives(run_episode, write_scenario):
    scenario = write_scenario(create_doorway_scenario(yields_to="speech"))
    result = run_episode(scenario, namespace="pepper1", camera="d435")
    assert result["outcome"] == "arrived"
    assert "ask" in result["states"]


def test_navigate_through_poses_after_container_respawn_unfreezes(tmp_path, write_scenario):
    scenario = write_scenario(create_doorway_scenario(yields_to="speech"))
    with LaunchProcess(tmp_path, "sim", scenario=scenario, send_goal=False) as launch:
        launch.wait_until(lambda: "[navigator]: idle" in launch.log)
        launch.find_child("container").kill()
        launch.wait_until(lambda: "process has died" in launch.log)
        launch.wait_until(lambda: "[navigator]: idle" in launch.log.rpartition("process has died")[2])

        goal = action.NavigateThroughPoses.Goal(poses=[create_map_pose(5.2, 2.0), create_map_pose(6.0, 3.0)])
        goal_handle = launch.send_goal(action.NavigateThroughPoses, "navigate_through_poses", goal)
        assert launch.wait_for_goal_status(goal_handle) == GoalStatus.STATUS_SUCCEEDED
        assert "Pepper says" in launch.log


def test_navigate_to_pose_canceled_during_reach_retracts_before_base_moves(tmp_path, write_scenario):
    """A new goal follows the cancellation immediately, as it does from RViz."""
    scenario = write_scenario(create_doorway_scenario(yields_to="nothing"))
    with LaunchProcess(tmp_path, "sim", scenario=scenario, send_goal=False) as launch:
        joint_states = launch.collect_messages(JointState, "joint_states", 1)
        was_arm_extended_per_command = []

        def is_arm_extended():
            return is_outside_footprint(parse_joint_positions(joint_states[-1]))

        def on_command(twist):
            if twist != Twist():
                was_arm_extended_per_command.append(is_arm_extended())

        first_goal = send_navigation_goal(launch, 6.0, 2.0)
        launch.wait_until(lambda: "[navigator]: reach" in launch.log)
        launch.spin_for(2.5)
        launch.node.create_subscription(Twist, "cmd_vel", on_command, 10)
        first_goal.cancel_goal_async()
        assert launch.wait_for_goal_status(first_goal) == GoalStatus.STATUS_CANCELED

        second_goal = send_navigation_goal(launch, 1.5, 2.0)
        assert is_arm_extended()
        assert launch.wait_for_goal_status(second_goal) == GoalStatus.STATUS_SUCCEEDED
        assert was_arm_extended_per_command
        assert not any(was_arm_extended_per_command)


def test_unfreeze_plugin_navigator_hangs_fails_goal(tmp_path, write_scenario):
    scenario = write_scenario(create_doorway_scenario(yields_to="nothing"))
    with LaunchProcess(tmp_path, "sim", scenario=scenario) as launch:
        launch.wait_until(lambda: "[navigator]: wait" in launch.log)
        failure_count = launch.log.count("unfreeze failed")
        launch.find_child("container").suspend()
        launch.wait_until(lambda: launch.log.count("unfreeze failed") > failure_count, 10)
        launch.find_child("container").resume()
        launch.wait_until(lambda: "goal failed" in launch.log or "Pepper says" in launch.log)


def test_unfreeze_plugin_simulation_paused_does_not_time_out(tmp_path, write_scenario):
    scenario = write_scenario(create_doorway_scenario(yields_to="speech"))
    with LaunchProcess(tmp_path, "sim", scenario=scenario) as launch:
        launch.wait_until(lambda: "[navigator]: wait" in launch.log)
        failure_count = launch.log.count("unfreeze failed")
        launch.find_child("simulator").suspend()
        launch.spin_for(5)
        launch.find_child("simulator").resume()
        assert launch.log.count("unfreeze failed") == failure_count
        launch.wait_until(lambda: "Pepper says" in launch.log)


def test_mapping_launch_with_odometry_drift_creates_navigable_map(tmp_path, run_episode, write_scenario, data):
    """The robot maps the RoboCup arena on a round trip. A second launch then crosses the arena with only that map."""
    scenario = write_scenario(
        {
            "map": str(data / "maps" / "nagoya_gmapping.yaml"),
            "robot": {"start": [8.3, 7.4, -2.0], "goal": [-1.2, -0.4]},
        }
    )
    map_path = tmp_path / "slam_map.yaml"
    with LaunchProcess(tmp_path, "mapping", scenario=scenario) as launch:
        initial_origin = run_round_trip(launch, scenario)
        save_command = [get_executable_path("nav2_map_server", "map_saver_cli"), "-f", str(map_path.with_suffix(""))]
        subprocess.run([*save_command, "--ros-args", "-p", "save_map_timeout:=20.0"], check=True, timeout=60)
    slam_origin, errors_m = fit_map_to_scenario(map_path, scenario, initial_origin)
    print(f"wall cell error: median {np.median(errors_m):.3f} m, 90th percentile {np.percentile(errors_m, 90):.3f} m")
    assert np.percentile(errors_m, 90) < 0.2

    transform_map_to_world(map_path, slam_origin)
    assert run_episode(scenario, map=map_path)["outcome"] == "arrived"
