"""The navigator's lifecycle, startup, CPU use and model files."""

import os
from pathlib import Path

from harness import ERROR
from lifecycle_msgs.msg import Transition
from lifecycle_msgs.srv import ChangeState
from pepper_policies.learned.onnx_policy import DEFAULT_WEIGHTS_DIRECTORY
from rcl_interfaces.srv import DescribeParameters
from rosgraph_msgs.msg import Clock


def request_transition(harness, transition_id):
    request = ChangeState.Request(transition=Transition(id=transition_id))
    return harness.call_service(ChangeState, "navigator/change_state", request).success


def count_wakeups(harness):
    """Return the voluntary context switches of the main thread, which runs Python, summed over all processes."""
    statuses = [
        Path(f"/proc/{process.pid}/task/{process.pid}/status").read_text() for process in harness.processes.values()
    ]
    return sum(int(status.split("voluntary_ctxt_switches:")[1].split()[0]) for status in statuses)


def measure_wakeup_rate_hz(harness):
    initial_count = count_wakeups(harness)
    harness.run_for(3.0)
    return (count_wakeups(harness) - initial_count) / 3.0


def test_navigator_without_autostart_follows_lifecycle_manager(create_harness):
    harness = create_harness()
    harness.spawn_node("gate")
    harness.spawn_node("navigator", autostart=False)
    assert not harness.send_follow_path_goal(harness.create_path_to(29, 3)).accepted
    assert request_transition(harness, Transition.TRANSITION_CONFIGURE)
    for _ in range(2):
        assert request_transition(harness, Transition.TRANSITION_ACTIVATE)
        harness.wait_until_ready()
        goal = harness.start_cruising()
        assert request_transition(harness, Transition.TRANSITION_DEACTIVATE)
        assert harness.measure_stop_time_s() <= 0.3
        harness.wait_for_result(goal)
        harness.wait_until(lambda: harness.speed_mps == 0.0)
    request = DescribeParameters.Request(names=["touch"])
    (descriptor,) = harness.call_service(DescribeParameters, "navigator/describe_parameters", request).descriptors
    assert descriptor.description
    assert descriptor.read_only


def test_navigator_empty_kernel_cache_serves_at_once_and_compiles_before_driving(create_harness, tmp_path):
    harness = create_harness()
    cache_directory = tmp_path / "kernels"
    harness.spawn_node("gate")
    harness.spawn_node("navigator", env=os.environ | {"NUMBA_CACHE_DIR": str(cache_directory)})
    early_goal = harness.send_follow_path_goal(harness.create_path_to(29, 3))
    assert not early_goal.accepted, "the client of a goal that arrived during compilation has already timed out"
    harness.wait_until_ready()
    compiled_paths = set(cache_directory.rglob("*.nbc"))
    harness.start_cruising()
    assert compiled_paths
    assert set(cache_directory.rglob("*.nbc")) == compiled_paths


def test_navigator_fast_clock_does_not_wake_nodes(create_harness):
    harness = create_harness()
    harness.spawn_node("gate")
    harness.spawn_node("container")
    harness.load_component("Navigator")
    harness.wait_until_ready()
    harness.start_cruising()
    baseline_rate_hz = measure_wakeup_rate_hz(harness)
    clock_publisher = harness.node.create_publisher(Clock, "/clock", 1)
    harness.node.create_timer(0.001, lambda: clock_publisher.publish(Clock(clock=harness.driver.get_stamp())))
    assert measure_wakeup_rate_hz(harness) < baseline_rate_hz + 200
    assert harness.speed_mps > 0.2


def test_navigator_truncated_or_mismatched_model_is_rejected_by_name(create_harness, tmp_path):
    truncated_path = tmp_path / "truncated.onnx"
    truncated_path.write_bytes((DEFAULT_WEIGHTS_DIRECTORY / "drive.onnx").read_bytes()[:5000])
    harness = create_harness()
    harness.spawn_node("container")
    for name, path in (("truncated", truncated_path), ("mismatched", DEFAULT_WEIGHTS_DIRECTORY / "reach.onnx")):
        harness.load_component("Navigator", name, drive_model=str(path))
        harness.wait_until(lambda name=name, path=path: str(path) in harness.diagnostics[name][1])
        assert harness.diagnostics[name][0] == ERROR
    assert not harness.commands


def test_navigator_policy_outputs_nan_stops_robot(create_harness, tmp_path):
    model = bytearray((DEFAULT_WEIGHTS_DIRECTORY / "drive.onnx").read_bytes())
    offset = len(model) // 2
    model[offset : offset + 64] = b"\xff" * 64  # inside the weights, and NaN at any alignment
    corrupt_path = tmp_path / "nan.onnx"
    corrupt_path.write_bytes(model)
    harness = create_harness().start_stack(drive_model=corrupt_path)
    harness.wait_for_result(harness.send_follow_path_goal(harness.create_path_to(29, 3)))
    assert f"{corrupt_path}: the policy's output is not a number" in harness.read_log("navigator")
    assert not harness.was_ever_commanded
