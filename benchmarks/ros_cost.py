"""Compares the nodes' CPU load, memory and latency while driving with those of Nav2's controller_server with MPPI.

python benchmarks/ros_cost.py [SCENARIO [SECONDS]]

`make bench-ros` runs this. Both controllers run at once on the same simulated robot. The drive policy commands the
base. MPPI gets the same path, odometry, transforms and obstacles, and its commands are discarded. The detector is
loaded but idle, and robot_link is connected to a local qi session.
"""

import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import numpy as np
import psutil
import rclpy
from ament_index_python.packages import get_package_share_path
from composition_interfaces.srv import LoadNode
from fake_naoqi import FakeNaoqi
from geometry_msgs.msg import Twist
from harness import get_executable_path
from launch_process import LaunchProcess
from lifecycle_msgs.msg import Transition
from lifecycle_msgs.srv import ChangeState
from nav2_msgs.action import FollowPath
from nav_msgs.msg import Path as PathMessage
from pepper_bringup.environment import get_process_environment
from rclpy.action import ActionClient
from rclpy.serialization import deserialize_message
from rclpy.subscription import Subscription
from sensor_msgs.msg import Image
from step_cost import measure_step_costs_ms

DEFAULT_SCENARIO_PATH = Path(__file__).with_name("ros_cost.yaml")
DEFAULT_DURATION_S = 100.0
WARM_UP_DURATION_S = 4.0
DISCOVERY_DURATION_S = 1.0
PATH_UPDATE_PERIOD_S = 5.0
QUEUE_DEPTH = 4000  # Holds all messages of a measurement, which are read only at its end.
PEER_NAME = "controller_server"
PEER_ACTION = "peer"
PEER_COMMAND_TOPIC = "unused"
ACTION_ENDPOINTS = ("send_goal", "cancel_goal", "get_result", "feedback", "status")


def spawn_node(package: str, executable: str, *ros_arguments: str) -> psutil.Popen:
    """Start a node outside the launch, and discard its output."""
    command = [get_executable_path(package, executable), "--ros-args", *ros_arguments]
    environment = os.environ | get_process_environment(executable)
    return psutil.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL, env=environment)


def spawn_robot_link(naoqi: FakeNaoqi) -> psutil.Popen:
    """Start robot_link. Its state is remapped, because the simulator already publishes one."""
    arguments = f"-p nao_port:={naoqi.port} -p require_dead_man:=false -r robot_link/state:=unused_state".split()
    return spawn_node("pepper_bringup", "robot_link", *arguments)


def spawn_peer() -> psutil.Popen:
    """Start controller_server with its action and its commands remapped, so that it does not drive the robot."""
    parameter_path = get_package_share_path("pepper_bringup") / "config" / "nav2.yaml"
    arguments = ["--params-file", str(parameter_path), "-p", "use_sim_time:=true"]
    arguments += ["-r", f"cmd_vel:={PEER_COMMAND_TOPIC}"]
    for endpoint in ACTION_ENDPOINTS:
        arguments += ["-r", f"follow_path/_action/{endpoint}:={PEER_ACTION}/_action/{endpoint}"]
    return spawn_node("nav2_controller", PEER_NAME, *arguments)


def activate_peer(launch: LaunchProcess) -> None:
    """Configure and activate controller_server, which no lifecycle manager controls."""
    client = launch.node.create_client(ChangeState, f"{PEER_NAME}/change_state")
    launch.wait_until(client.service_is_ready)
    for transition in (Transition.TRANSITION_CONFIGURE, Transition.TRANSITION_ACTIVATE):
        launch.wait_until(client.call_async(ChangeState.Request(transition=Transition(id=transition))).done)


def load_detector(launch: LaunchProcess) -> None:
    """Load the detector into the container, as on hardware. `pepper-nav backbone` must have been run."""
    client = launch.node.create_client(LoadNode, "pepper_container/_container/load_node")
    launch.wait_until(client.service_is_ready)
    client.call_async(LoadNode.Request(package_name="pepper_runtime", plugin_name="pepper_runtime::Detector"))
    launch.wait_until(lambda: "[detector]: ready" in launch.log)


def read_publication_times_s(subscription: Subscription) -> list[float]:
    """Empty the queue of `subscription`, and return the DDS source timestamp of each message."""
    samples = iter(lambda: subscription.handle.take_message(subscription.msg_type, True), None)
    return [info["source_timestamp"] / 1e9 for _, info in samples]


def get_cpu_time_s(process: psutil.Process) -> float:
    """Return the user and system time of `process` so far."""
    cpu_times = process.cpu_times()
    return cpu_times.user + cpu_times.system


def print_resource_usage(cpu_loads: dict[str, float], memory_mb: dict[str, float], peer_rate_hz: float) -> None:
    """Print each process's load, as a fraction of a core, and its memory, and then the totals without the peer."""
    for name, cpu_load in cpu_loads.items():
        print(f"{name:18} {cpu_load:6.1%} of a core {memory_mb[name]:5.0f} MB")
    stack_names = [name for name in cpu_loads if name != PEER_NAME]
    load_ratio = sum(cpu_loads[name] for name in stack_names) / cpu_loads[PEER_NAME]
    stack_memory_mb = sum(memory_mb[name] for name in stack_names)
    print(f"ours: {load_ratio:.2f} of the CPU of MPPI at {peer_rate_hz:.1f} Hz, {stack_memory_mb:.0f} MB")


def print_latency(frame_times_s: list[float], command_times_s: list[float]) -> None:
    """Print the delay from the publication of each depth frame to that of the next velocity command."""
    enclosed_times_s = np.array(
        [time_s for time_s in frame_times_s if command_times_s[0] < time_s < command_times_s[-1]]
    )
    next_command_times_s = np.take(command_times_s, np.searchsorted(command_times_s, enclosed_times_s))
    delays_ms = 1e3 * (next_command_times_s - enclosed_times_s)
    median_ms, p99_ms = np.percentile(delays_ms, (50, 99))
    print(
        f"depth frame to /cmd_vel: median {median_ms:.1f} ms, 99th percentile {p99_ms:.1f} ms, "
        f"of {len(delays_ms)} frames"
    )


def measure_nodes(launch: LaunchProcess, link: psutil.Process, peer: psutil.Process, duration_s: float) -> float:
    """Print the loads, the memory and the latency over `duration_s`, and return the CPU time of an MPPI cycle in ms."""
    load_detector(launch)
    activate_peer(launch)
    peer_client = ActionClient(launch.node, FollowPath, PEER_ACTION)
    serialized_plans: list[bytes] = []
    launch.node.create_subscription(PathMessage, "plan", serialized_plans.append, 1, raw=True)

    def send_latest_plan() -> None:
        peer_client.send_goal_async(FollowPath.Goal(path=deserialize_message(serialized_plans[-1], PathMessage)))

    launch.wait_until(lambda: serialized_plans and peer_client.server_is_ready())
    send_latest_plan()
    launch.spin_for(WARM_UP_DURATION_S)
    processes = {
        "container": launch.find_child("container"),
        "gate": launch.find_child("gate"),
        "robot_link": link,
        PEER_NAME: peer,
    }

    listener = rclpy.create_node("listener")  # It is never spun, so that it takes no CPU time from the measured nodes.
    topics = ((Image, "camera/depth/image_raw"), (Twist, "cmd_vel"), (Twist, PEER_COMMAND_TOPIC))
    subscriptions = [
        listener.create_subscription(message_type, topic, print, QUEUE_DEPTH) for message_type, topic in topics
    ]
    launch.spin_for(DISCOVERY_DURATION_S)
    for subscription in subscriptions:
        read_publication_times_s(subscription)  # Discards the messages from before the measurement.

    initial_cpu_times_s = {name: get_cpu_time_s(process) for name, process in processes.items()}
    start_s = time.monotonic()
    while time.monotonic() - start_s < duration_s:
        launch.spin_for(PATH_UPDATE_PERIOD_S)
        send_latest_plan()
    elapsed_s = time.monotonic() - start_s

    frame_times_s, command_times_s, peer_cycle_times_s = map(read_publication_times_s, subscriptions)
    cpu_loads = {
        name: (get_cpu_time_s(process) - initial_cpu_times_s[name]) / elapsed_s for name, process in processes.items()
    }
    memory_mb = {name: process.memory_info().rss / 1e6 for name, process in processes.items()}
    print_resource_usage(cpu_loads, memory_mb, len(peer_cycle_times_s) / elapsed_s)
    print_latency(frame_times_s, command_times_s)
    return 1e3 * cpu_loads[PEER_NAME] * elapsed_s / len(peer_cycle_times_s)


def main() -> None:
    """Measure the nodes, and then the control step without ROS."""
    scenario_path = Path(sys.argv[1]) if len(sys.argv) > 1 else DEFAULT_SCENARIO_PATH
    duration_s = float(sys.argv[2]) if len(sys.argv) > 2 else DEFAULT_DURATION_S
    rclpy.init()
    naoqi = FakeNaoqi()
    with (
        tempfile.TemporaryDirectory() as directory,
        LaunchProcess(Path(directory), "sim", scenario=scenario_path) as launch,
    ):
        link = spawn_robot_link(naoqi)
        peer = spawn_peer()
        try:
            cycle_ms = measure_nodes(launch, link, peer, duration_s)
        finally:
            link.terminate()
            peer.kill()
            link.wait()
    step_costs_ms = measure_step_costs_ms(scenario_path)
    step_ms = step_costs_ms.mean()
    print(f"one step: {step_ms:.2f} ms, {step_ms / cycle_ms:.3f} of MPPI's cycle of {cycle_ms:.1f} ms")
    print(f"in each ten minutes of an hour: {step_costs_ms.round(2)} ms")


if __name__ == "__main__":
    main()
    sys.stdout.flush()
    os._exit(0)  # rclpy and qi sometimes crash during interpreter shutdown.
