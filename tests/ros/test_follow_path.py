"""The navigator as Nav2's controller."""

import math

import cv2
import numpy as np
import pytest
from action_msgs.msg import GoalStatus
from harness import OPEN_ROOM
from nav2_msgs.action import FollowPath
from nav2_msgs.msg import SpeedLimit
from nav_msgs.msg import Path
from pepper_localmap.tracking.pedestrian_tracker import TrackerConfig
from pepper_model.geometry.se2 import wrap_angle

Result = FollowPath.Result


def write_keep_out_line(directory):
    """Write `mask.yaml`, with a keep-out line at x = 3."""
    pixels = np.full((60, 60), 255, np.uint8)
    pixels[:, 30] = 0
    cv2.imwrite(str(directory / "mask.pgm"), pixels)
    (directory / "mask.yaml").write_text(
        "{image: mask.pgm, resolution: 0.1, origin: [0, 0, 0], negate: 0, occupied_thresh: 0.65, free_thresh: 0.25}"
    )


@pytest.mark.parametrize("camera", ["stock", "d435"])
def test_follow_path_passes_table_and_reaches_goal_pose(create_harness, camera):
    table = {"type": "table", "pose": [3, 3.6, 0], "size": [0.8, 0.8], "height": 0.74}
    harness = create_harness(OPEN_ROOM | {"obstacles": [table]}, camera=camera, use_sim_time=camera == "stock")
    harness.start_stack(camera=camera)
    goal = harness.send_follow_path_goal(harness.create_path_to(4.6, 3, heading=-1.2))
    assert harness.wait_for_result(goal).error_code == Result.NONE
    assert goal.result_future.result().status == GoalStatus.STATUS_SUCCEEDED
    assert math.dist(harness.simulator.pose[:2], (4.6, 3)) < 0.1
    assert abs(wrap_angle(harness.simulator.pose.yaw + 1.2)) < 0.12
    assert not harness.has_collided
    assert goal.feedback[0].distance_to_goal > 3
    assert goal.feedback[-1].distance_to_goal < 0.5


def test_follow_path_preemption_keeps_speed_and_speed_limit_or_cancel_reduces_it(harness):
    # During startup, a single stray laser return counts as a pedestrian and halves the speed.
    harness.run_for(TrackerConfig().extended_startup_duration_s)
    first_goal = harness.start_cruising()
    harness.run_for(1.0)
    second_goal = harness.send_follow_path_goal(harness.create_path_to(28, 3))
    speeds_mps = []

    def sample_until_preempted():
        speeds_mps.append(harness.speed_mps)
        return first_goal.result_future.done()

    harness.wait_until(sample_until_preempted)
    harness.run_for(0.5)
    assert first_goal.result_future.result().status == GoalStatus.STATUS_ABORTED
    assert min(*speeds_mps, harness.speed_mps) > 0.3

    limit_publisher = harness.get_publisher(SpeedLimit, "speed_limit")
    for limit, expected_mps in (
        (SpeedLimit(speed_limit=0.2), 0.2),
        (SpeedLimit(percentage=True, speed_limit=20.0), 0.1),
    ):
        limit_publisher.publish(limit)
        harness.run_for(2.0)
        assert harness.speed_mps == pytest.approx(expected_mps, abs=0.02)
    limit_publisher.publish(SpeedLimit())
    harness.wait_until(lambda: harness.speed_mps > 0.3)

    second_goal.cancel_goal_async()
    harness.wait_for_result(second_goal)
    assert second_goal.result_future.result().status == GoalStatus.STATUS_CANCELED
    harness.wait_until(lambda: harness.speed_mps == 0.0, 5)


def test_follow_path_invalid_goal_returns_nav2_error_code(harness):
    nan_path = harness.create_path_to(3, 3)
    nan_path.poses[2].pose.position.x = math.nan
    distant_path = harness.create_path_to(9, 3)
    distant_path.poses = distant_path.poses[-20:]
    for path, fields, expected_code in [
        (Path(), {}, Result.INVALID_PATH),
        (nan_path, {}, Result.INVALID_PATH),
        (distant_path, {}, Result.INVALID_PATH),
        (harness.create_path_to(3, 3, frame="unknown"), {}, Result.TF_ERROR),
        (harness.create_path_to(3, 3), {"controller_id": "Other"}, Result.INVALID_CONTROLLER),
    ]:
        result = harness.wait_for_result(harness.send_follow_path_goal(path, **fields))
        assert result.error_code == expected_code
        assert result.error_msg
    assert not harness.was_ever_commanded

    goal = harness.start_cruising()
    harness.is_localized = False
    assert harness.wait_for_result(goal).error_code == Result.TF_ERROR
    assert harness.measure_stop_time_s() < 0.3


def test_follow_path_replanning_does_not_reset_progress_checker(create_harness):
    wall = {"type": "box", "pose": [1.75, 1, 0], "size": [0.1, 2], "height": 2.0}
    harness = create_harness({"room": [6, 2], "robot": {"start": [1, 1, 0], "goal": [5, 1]}, "obstacles": [wall]})
    harness.start_stack()
    for _ in range(45):
        goal = harness.send_follow_path_goal(harness.create_path_to(5, 1))
        harness.run_for(1.0)
        if goal.result_future.done():
            break
    assert harness.wait_for_result(goal, 1).error_code == Result.FAILED_TO_MAKE_PROGRESS
    assert not harness.has_collided


@pytest.mark.parametrize("source", ["sonar", "keep_out_mask"])
def test_follow_path_stops_before_glass(create_harness, tmp_path, source):
    glass = {"type": "box", "pose": [3, 3, 0], "size": [0.02, 6], "height": 2.0, "surface": "glass"}
    scenario = OPEN_ROOM | {"obstacles": [glass]}
    if source == "keep_out_mask":
        write_keep_out_line(tmp_path)
        scenario["keep_out"] = "mask.yaml"
    harness = create_harness(scenario).start_stack(sonars=source == "sonar")
    harness.send_follow_path_goal(harness.create_path_to(6, 3))
    harness.wait_until(lambda: harness.simulator.pose.x > 1.8)
    harness.run_for(5.0)
    assert harness.simulator.pose.x < 2.72
    assert not harness.has_collided


def test_wander_without_map_or_goal_leaves_start(create_harness):
    table = {"type": "table", "pose": [2.6, 2, 0], "size": [0.8, 1.2], "height": 0.74}
    scenario = {"room": [8, 7], "robot": {"start": [1, 2, 0], "goal": [4, 2]}, "obstacles": [table]}
    harness = create_harness(scenario, publish_map=False)
    harness.is_localized = False
    harness.start_stack(wander=True)
    harness.wait_until(lambda: math.dist(harness.simulator.pose[:2], (1, 2)) > 2.5, 60)
    assert not harness.has_collided
