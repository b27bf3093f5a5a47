"""Runs a scenario under Nav2: publishes the map and the initial pose, sends the goal, and records the true outcome."""

import math
import time
from itertools import pairwise
from pathlib import Path
from typing import Any

from action_msgs.msg import GoalStatus
from geometry_msgs.msg import PoseWithCovarianceStamped
from nav2_msgs.action import NavigateToPose
from nav_msgs.msg import OccupancyGrid
from pepper_model.geometry.se2 import Pose, get_pose
from pepper_model.io.atomic_write import check_writable
from pepper_runtime.nodes.common.lifecycle_node import PepperNode
from pepper_runtime.nodes.common.parameters import NodeParameters
from pepper_runtime.nodes.common.qos import LATCHED_QOS
from pydantic import Field
from rclpy.action import ActionClient
from rclpy.task import Future
from std_msgs.msg import String

from pepper_sim.episodes.result import EpisodeOutcome, EpisodeResult
from pepper_sim.nodes.map_messages import MAP_FRAME, create_map_message, create_mask_message, create_pose_message
from pepper_sim.reporting.result_writer import write_results
from pepper_sim.reporting.trace_recorder import TraceRecorder
from pepper_sim.scenarios.scene import Scene
from pepper_sim.simulator_base import SimulatorBase

INITIAL_POSE_STD = 0.05  # m and rad
PLANAR_VARIANCE_INDICES = [0, 7, 35]  # x, y and yaw, in a flattened 6x6 covariance
START_RETRY_PERIOD_S = 1.0


class EpisodeParameters(NodeParameters):
    """The ROS parameters of an episode."""

    seed: int = Field(default=0, ge=0, description="The seed of the sensor noise and the people")
    publish_map: bool = Field(
        default=True, description="Publish the scenario's map, and the start as AMCL's initial pose"
    )
    send_goal: bool = Field(default=False, description="Send the scenario's goal to Nav2, and evaluate the episode")
    output_directory: str = Field(
        default="",
        alias="out",
        description="A directory for the results and the report; the node exits once they are written",
    )


class EpisodeSupervisor:
    """Does what an operator would do in RViz, and evaluates the episode on the simulator's ground truth."""

    def __init__(self, node: PepperNode[Any], config: EpisodeParameters, scene: Scene, is_gazebo: bool) -> None:
        self._node = node
        self._config = config
        self._scene = scene
        self._is_gazebo = is_gazebo
        self._output_directory = Path(config.output_directory) if config.output_directory else None
        if self._output_directory is not None:
            check_writable(self._output_directory)
        if config.publish_map:
            node.create_publisher(OccupancyGrid, "map", LATCHED_QOS).publish(create_map_message(scene.map))
        if scene.keep_out is not None:
            mask = create_mask_message(scene.keep_out)
            node.create_publisher(OccupancyGrid, "keepout_filter_mask", LATCHED_QOS).publish(mask)
        self._initial_pose_publisher = node.create_publisher(PoseWithCovarianceStamped, "initialpose", 1)
        node.create_subscription(PoseWithCovarianceStamped, "amcl_pose", self._handle_amcl_pose, LATCHED_QOS)
        node.create_subscription(String, "navigator/state", self._handle_navigator_state, LATCHED_QOS)
        self._navigation_client = ActionClient(node, NavigateToPose, "navigate_to_pose")
        self._recorder = TraceRecorder(is_animated=self._output_directory is not None)
        self._navigator_state = ""
        self._is_localized = False
        self._is_behavior_tree_loaded = False
        self._is_finished = False
        self._start_attempt_time_s = -math.inf
        self._goal_wall_time_s = 0.0
        self._acceptance_future: Future | None = None
        self._result_future: Future | None = None

    def update(self, simulator: SimulatorBase, speech: str) -> None:
        """Advance the episode. Call once per control period, with what the robot has just said."""
        if self._is_finished:
            return
        if self._result_future is not None:
            self._recorder.record_step(simulator, self._navigator_state, speech)
            outcome = self._find_outcome(simulator, self._result_future)
            if outcome is not None:
                self._finalize_episode(simulator, outcome)
        elif self._acceptance_future is not None:
            self._poll_acceptance(self._acceptance_future)
        elif simulator.time_s - self._start_attempt_time_s > START_RETRY_PERIOD_S:
            self._start_attempt_time_s = simulator.time_s
            self._try_start(simulator)

    def _handle_amcl_pose(self, _: PoseWithCovarianceStamped) -> None:
        self._is_localized = True

    def _handle_navigator_state(self, state: String) -> None:
        self._navigator_state = state.data

    def _try_start(self, simulator: SimulatorBase) -> None:
        """Publish the initial pose until AMCL has accepted it, and then send the goal once Nav2 is ready."""
        if not self._is_localized and self._initial_pose_publisher.get_subscription_count():
            self._publish_initial_pose(get_pose(simulator.robot.map_pose))
        elif self._config.send_goal and self._navigator_state and self._poll_nav2_ready():
            self._send_goal(simulator.pose)

    def _publish_initial_pose(self, map_pose: Pose) -> None:
        message = PoseWithCovarianceStamped()
        message.header.frame_id = MAP_FRAME
        message.header.stamp = self._node.get_stamp()
        message.pose.pose = create_pose_message(map_pose)
        message.pose.covariance[PLANAR_VARIANCE_INDICES] = INITIAL_POSE_STD**2
        self._initial_pose_publisher.publish(message)

    def _poll_nav2_ready(self) -> bool:
        """Return whether Nav2's behavior tree was already loaded at the previous call.

        A tree that has only just been loaded can miss the first responses of its servers, and then waits forever.
        """
        was_loaded = self._is_behavior_tree_loaded
        self._is_behavior_tree_loaded = bool(self._node.count_publishers("behavior_tree_log"))
        return was_loaded and self._navigation_client.server_is_ready()

    def _send_goal(self, start_pose: Pose) -> None:
        goal_x, goal_y = self._scene.goal
        heading_rad = math.atan2(goal_y - start_pose.y, goal_x - start_pose.x)
        goal = NavigateToPose.Goal()
        goal.pose.header.frame_id = MAP_FRAME
        goal.pose.pose = create_pose_message(Pose(goal_x, goal_y, heading_rad))
        self._acceptance_future = self._navigation_client.send_goal_async(goal)
        self._goal_wall_time_s = time.monotonic()

    def _poll_acceptance(self, acceptance_future: Future) -> None:
        """Request the result of an accepted goal. A rejected goal is sent again at the next attempt."""
        if acceptance_future.done():
            handle = acceptance_future.result()
            self._acceptance_future = None
            self._result_future = handle.get_result_async() if handle.accepted else None

    def _find_outcome(self, simulator: SimulatorBase, result_future: Future) -> EpisodeOutcome | None:
        """Return how the episode has ended, or None while it continues."""
        scenario = self._scene.scenario
        if simulator.collision_state.has_collided:
            return EpisodeOutcome.COLLIDED
        if result_future.done():
            is_at_goal = self._compute_goal_distance_m(simulator) <= scenario.robot.within
            has_succeeded = result_future.result().status == GoalStatus.STATUS_SUCCEEDED
            return EpisodeOutcome.ARRIVED if is_at_goal and has_succeeded else EpisodeOutcome.BLOCKED
        return EpisodeOutcome.TIMEOUT if self._compute_duration_s(simulator) >= scenario.time_limit else None

    def _finalize_episode(self, simulator: SimulatorBase, outcome: EpisodeOutcome) -> None:
        """Log the outcome and, given an output directory, write the results and end the process."""
        self._is_finished = True
        wall_duration_s = time.monotonic() - self._goal_wall_time_s
        real_time_factor = (simulator.time_s - self._start_attempt_time_s) / wall_duration_s
        self._node.get_logger().info(
            f"{outcome} after {self._compute_duration_s(simulator):.1f} s, "
            f"{self._compute_goal_distance_m(simulator):.2f} m from the goal; touches: {len(simulator.touches)}; "
            f"{real_time_factor:.2f} times real time"
        )
        if self._output_directory is not None:
            result = self._create_result(simulator, outcome)
            write_results(self._output_directory, self._scene, result, self._recorder, self._is_gazebo)
            self._node.exit_status = 0

    def _create_result(self, simulator: SimulatorBase, outcome: EpisodeOutcome) -> EpisodeResult:
        rows = self._recorder.rows
        return EpisodeResult(
            outcome=outcome,
            time_s=self._compute_duration_s(simulator),
            path_m=sum(math.hypot(end.x - start.x, end.y - start.y) for start, end in pairwise(rows)),
            touches=simulator.touches,
            walked_into_count=int(simulator.collision_state.walked_into_count),
            min_clearance_m=min(row.clearance for row in rows),
            shield_override_fraction=None,  # the shield runs in another process
            seed=self._config.seed,
        )

    def _compute_duration_s(self, simulator: SimulatorBase) -> float:
        return simulator.time_s - self._recorder.rows[0].t

    def _compute_goal_distance_m(self, simulator: SimulatorBase) -> float:
        return math.dist(simulator.pose.xy, self._scene.goal)
