from dataclasses import replace

import numpy as np
import onnx
import pytest
from pepper_localmap.static_map import StaticMap
from pepper_model.geometry.se2 import ZERO_TWIST, Pose, Twist
from pepper_model.robot.joints import HEAD_PITCH, HEAD_YAW, RIGHT_ARM, STAND_POSITIONS_RAD
from pepper_policies.controllers.arm_trajectory import ReachGoal
from pepper_policies.learned.onnx_policy import DEFAULT_WEIGHTS_DIRECTORY
from pepper_policies.safety.command_filter import PassThroughShield
from pepper_runtime.kernel_warmup import create_synthetic_readings
from pepper_runtime.navigation_stack import NavigationStack
from pepper_runtime.options import StackOptions
from pepper_runtime.status import Fault, InhibitReason, StackWarning, Status
from pepper_sim.simulator import Simulator
from pepper_unfreeze_bt.behaviors.base import ActionLeaf
from pepper_unfreeze_bt.status import BehaviorState, TaskOutcome
from pepper_unfreeze_bt.trees import Task
from py_trees.common import Status as TreeStatus
from support.scenes import DRIFT_FREE_PARAMETERS, create_room_scene
from support.subprocesses import run_python

REACH_GOAL = ReachGoal(RIGHT_ARM, (0.45, -0.25, 0.85))
FORWARD = Twist(0.2, 0.0, 0.0)


class ConstantRequest(ActionLeaf):
    def __init__(self, tick, request_fields):
        super().__init__(tick, BehaviorState.DRIVE)
        self._request_fields = request_fields

    def update(self):
        vars(self.request).update(self._request_fields)
        return TreeStatus.RUNNING


@pytest.fixture
def simulator():
    return Simulator(create_room_scene(), 0, DRIFT_FREE_PARAMETERS)


def create_stack(**request_fields):
    """Return a stack whose task makes the same request in every step. It has no shield, since its head is fixed."""
    stack = NavigationStack(StaticMap(), StackOptions(shield=PassThroughShield()))
    stack.start_task(Task(lambda context: ConstantRequest(context.tick, request_fields)))
    return stack


def run_steps(simulator, stack, step_count, inhibit=None, **executed_fields):
    """Return the last command. The robot executes `executed_fields` in place of the commands' own."""
    for _ in range(step_count):
        command = stack.step(simulator.read_sensors(), inhibit)
        simulator.apply_command(replace(command, **executed_fields))
    return command


def test_step_inhibited_stops_base_and_reports_safe_speed(simulator):
    stack = create_stack(velocity=FORWARD)
    assert run_steps(simulator, stack, 30).velocity.vx > 0.1
    inhibit = Status(InhibitReason.TELEOPERATION)
    command = run_steps(simulator, stack, 1, inhibit)
    assert command.velocity == ZERO_TWIST
    assert command.inhibit == inhibit
    assert command.fault is None
    assert command.safe_speed_mps > 0.0


def test_step_sensor_fault_takes_precedence_over_inhibit():
    readings = replace(create_synthetic_readings(), depth_mm=None)
    command = create_stack().step(readings, Status(InhibitReason.TELEOPERATION))
    assert command.fault == Status(Fault.STALE_DEPTH)
    assert command.inhibit is None
    assert command.safe_speed_mps == 0.0


def test_step_odometry_jump_ends_task():
    stack = create_stack()
    readings = create_synthetic_readings()
    stack.step(readings)
    command = stack.step(replace(readings, time_s=0.1, odom_pose=Pose(2.0, 0.0, 0.0)))
    assert command.outcome is TaskOutcome.ODOMETRY_JUMP


def test_step_base_does_not_move_ends_task(simulator):
    command = run_steps(simulator, create_stack(velocity=FORWARD), 50, velocity=ZERO_TWIST)
    assert command.outcome is TaskOutcome.BASE_UNRESPONSIVE
    assert command.warning == Status(StackWarning.BASE_NOT_MOVING)
    assert command.velocity == ZERO_TWIST


def test_step_base_held_beside_obstacle_retries_once_with_wider_margin():
    simulator = Simulator(create_room_scene(start=(2, 0.42, 0)), 0, DRIFT_FREE_PARAMETERS)
    stack = create_stack(velocity=FORWARD)
    assert run_steps(simulator, stack, 50, velocity=ZERO_TWIST).outcome is None
    assert run_steps(simulator, stack, 30, velocity=ZERO_TWIST).outcome is TaskOutcome.BASE_UNRESPONSIVE


def test_step_arm_does_not_move_ends_task(simulator):
    command = run_steps(simulator, create_stack(reach_goal=REACH_GOAL), 40, joint_positions=STAND_POSITIONS_RAD.copy())
    assert command.outcome is TaskOutcome.ARM_STUCK
    assert command.warning == Status(StackWarning.ARM_NOT_FOLLOWING)


def test_step_reach_holds_base(simulator):
    stack = create_stack(reach_goal=REACH_GOAL, velocity=FORWARD)
    command = run_steps(simulator, stack, 10)
    assert stack.active_arm == RIGHT_ARM
    assert stack.reach_goal is REACH_GOAL
    assert command.velocity == ZERO_TWIST


def test_step_inhibited_during_reach_retracts_arm(simulator):
    stack = create_stack(reach_goal=REACH_GOAL)
    run_steps(simulator, stack, 10)
    assert stack.is_arm_extended
    run_steps(simulator, stack, 40, Status(InhibitReason.GATE_TIMEOUT))
    assert not stack.is_arm_extended


def test_step_non_finite_wander_action_stops_robot(tmp_path):
    model = onnx.load(DEFAULT_WEIGHTS_DIRECTORY / "wander.onnx")
    (bias,) = (tensor for tensor in model.graph.initializer if tensor.name == "actor.last.bias")
    bias.raw_data = np.full(3, np.nan, np.float32).tobytes()
    model_path = tmp_path / "nan.onnx"
    onnx.save(model, model_path)
    stack = NavigationStack(StaticMap(), StackOptions(wander_model=model_path))
    stack.start_wandering()
    command = stack.step(create_synthetic_readings())
    assert command.velocity == ZERO_TWIST
    assert command.fault.text == f"{model_path}: the policy's output is not a number"
    assert command.outcome is TaskOutcome.POLICY_FAULT


def test_step_jit_disabled_runs_as_python():
    program = """
import warnings
warnings.simplefilter("error", RuntimeWarning)
import numpy as np
from pepper_localmap.static_map import StaticMap
from pepper_runtime.kernel_warmup import create_synthetic_readings
from pepper_runtime.navigation_stack import NavigationStack
from pepper_unfreeze_bt.reference_path import FollowPathGoal, ReferencePath
stack = NavigationStack(StaticMap())
stack.start_path_following(FollowPathGoal(ReferencePath(np.array([(0.0, 0.0), (1.5, 0.0)]), 0.0), 0.1, 0.1))
command = stack.step(create_synthetic_readings())
print(command.state, command.fault, *command.velocity)
"""
    state, fault, *velocity = run_python(program, NUMBA_DISABLE_JIT="1")
    assert (state, fault) == ("drive", "None")
    assert np.array(velocity, float) == pytest.approx(np.array(run_python(program)[2:], float), abs=1e-4)


def test_refilter_command_sensor_fault_stops_base(simulator):
    stack = create_stack(velocity=FORWARD)
    assert run_steps(simulator, stack, 30).velocity.vx > 0.1
    assert stack.refilter_command(replace(stack.readings, twist=Twist(np.nan, 0.0, 0.0))) == ZERO_TWIST


def test_set_speed_limit_caps_velocity(simulator):
    stack = create_stack(velocity=FORWARD)
    stack.set_speed_limit(0.05)
    assert run_steps(simulator, stack, 30).velocity.vx == pytest.approx(0.05)


def test_set_head_positions_replaces_commanded_head():
    stack = create_stack()
    stack.set_head_positions(np.array((0.5, -0.1)))
    assert stack.step(create_synthetic_readings()).joint_positions[[HEAD_YAW, HEAD_PITCH]].tolist() == [0.5, -0.1]


def test_abort_gesture_commands_rest_position_at_once(simulator):
    stack = create_stack(reach_goal=REACH_GOAL)
    run_steps(simulator, stack, 10)
    assert not stack.is_gesture_retraced
    stack.abort_gesture()
    assert stack.is_gesture_retraced
    assert stack.joint_positions[RIGHT_ARM] == STAND_POSITIONS_RAD[RIGHT_ARM]
