"""The last centimeters of a touch, with hands that yield and with joint commands that arrive late."""

import math
from collections import deque
from dataclasses import replace

import numpy as np
import pytest
from pepper_model.robot.base import PERIOD_S
from pepper_model.robot.joints import HEAD_PITCH, HEAD_YAW, JOINT_NAMES, MOTION_TICK_S, RIGHT_ARM, STAND_POSITIONS_RAD
from pepper_model.robot.kinematics import compute_fingertip_position
from pepper_policies.controllers.arm_trajectory import ArmTrajectory, ReachGoal
from pepper_policies.controllers.gaze import aim_head
from pepper_policies.learned.onnx_policy import OnnxPolicy
from pepper_policies.learned.reach import REACH_SPEC, create_reach_controller
from pepper_policies.safety.arm_shield import ArmShieldConfig, compute_arm_clearance_m, create_capsules
from pepper_runtime.config import StackConfig
from pepper_runtime.joint_command_scheduler import schedule_joint_commands
from pepper_sim.physics.almotion import AlMotion
from pepper_sim.physics.arm_contacts import ArmContactMonitor
from pepper_sim.physics.parameters import SimulationParameters
from pepper_sim.physics.primitives import BodyPart
from pepper_sim.simulator import Simulator
from pepper_unfreeze_bt.config import UnfreezeConfig
from pepper_unfreeze_bt.status import BehaviorState
from pepper_unfreeze_bt.touch.config import TouchConfig
from pepper_unfreeze_bt.touch.joint_delay import MAX_DELAY_STEPS, JointDelayEstimator
from support.behavior_trees import create_tick_input
from support.scenes import MAX_GENTLE_SPEED_MPS, create_blocked_doorway_scene, create_room_scene, create_test_stack

TARGETS_BASE = [(0.24, -0.39, 0.78), (0.27, -0.42, 0.84), (0.28, -0.44, 0.85)]


def run_until_first_touch(seed, hidden_radius_m):
    """Return the first touch of a hand whose contact surface lies `hidden_radius_m` outside its visible one."""
    rng = np.random.default_rng(seed)
    scene = create_blocked_doorway_scene("nothing", rng.uniform(-3.14, 3.14), height=max(rng.uniform(1.5, 2.0), 1.62))
    simulator = Simulator(scene, seed, SimulationParameters())
    stack = create_test_stack(scene, config=StackConfig(unfreeze=UnfreezeConfig(max_asks=0, wait_s=0.5)))
    is_hand = simulator.solids["body_part"] == BodyPart.HAND
    states = []
    while states.count(BehaviorState.RETRACT) < 8 and simulator.time_s < 30:
        command = stack.step(simulator.read_sensors())
        states.append(command.state)
        simulator.solids["radius"][is_hand] = hidden_radius_m
        simulator.apply_command(command)
        simulator.solids["radius"][is_hand] = 0.0
    (touch,) = simulator.touches
    return touch


LATE_DETECTION = pytest.mark.xfail(strict=True, reason="the estimated gap keeps closing while the hand yields")


@pytest.mark.parametrize(
    ("seed", "hidden_radius_m"), [(26, 0.0), (3, 0.012), (4, 0.012), pytest.param(6, 0.012, marks=LATE_DETECTION)]
)
def test_reach_yielding_hand_is_displaced_less_than_2_cm(seed, hidden_radius_m):
    touch = run_until_first_touch(seed, hidden_radius_m)
    assert touch.part == "hand"
    assert touch.overshoot_m < 0.02


def test_arm_contact_monitor_displaces_only_the_touched_hand():
    joint_positions = STAND_POSITIONS_RAD.copy()
    joint_positions[[RIGHT_ARM, RIGHT_ARM + 3]] = 0.7, 0.1
    x, y, _ = compute_fingertip_position(joint_positions, RIGHT_ARM)
    scene = create_room_scene(people=[{"pose": (2 + x + 0.08, 3 + y - 0.246, math.pi)}])
    simulator = Simulator(scene, 0, SimulationParameters())
    robot = simulator.robot
    robot.joint_positions = joint_positions
    robot.previous_joint_positions = joint_positions
    monitor = ArmContactMonitor()
    for _ in range(20):
        solids = simulator.solids.copy()
        robot.previous_pose = robot.pose
        robot.pose.x += 0.004
        monitor.update(robot, solids, 0.0)
    displacements_m = (solids["x"] - simulator.solids["x"])[solids["body_part"] == BodyPart.HAND]
    assert monitor.touches[0].overshoot_m > 0.015
    assert sorted(displacements_m) == pytest.approx([0.0, monitor.touches[0].overshoot_m], abs=0.002)


def create_limb_capsule(target_base):
    return create_capsules(np.array([target_base]) * (1.04, 1.04, 1.0), 0.6, 1.0, 0.036, is_touchable=True)


def schedule_reach(target_base):
    """Return the limb's capsule, the joint commands of each motion tick, and the planned fingertip positions."""
    limb = create_limb_capsule(target_base)
    trajectory = ArmTrajectory(create_reach_controller(OnnxPolicy(REACH_SPEC)))
    commanded = STAND_POSITIONS_RAD.copy()
    aim_head(commanded, target_base)
    commands_by_tick = []
    planned_positions = [compute_fingertip_position(STAND_POSITIONS_RAD, RIGHT_ARM)]
    for step in range(50):
        ticks = trajectory.extend(ReachGoal(RIGHT_ARM, target_base, obstacles=limb), commanded, commanded)
        commands_by_tick += schedule_joint_commands(
            commanded, ticks[-1], ticks, [np.array([HEAD_YAW, HEAD_PITCH])], step
        )
        planned_positions += [compute_fingertip_position(tick, RIGHT_ARM) for tick in ticks]
        commanded = ticks[-1].copy()
    return limb, commands_by_tick, np.array(planned_positions)


def send_command(motion, command):
    names = [JOINT_NAMES[index] for index in command.joint_indices]
    motion.set_angles(names, command.joint_positions[command.joint_indices], command.speed_fraction, None)


def get_fingertip_position(motion):
    return compute_fingertip_position(motion.joint_positions, RIGHT_ARM)


@pytest.mark.parametrize("target_base", TARGETS_BASE)
@pytest.mark.parametrize("delayed_tick_count", [0, 2, 8])
def test_reach_with_delayed_commands_keeps_the_contact_speed(target_base, delayed_tick_count):
    limb, commands_by_tick, _ = schedule_reach(target_base)
    motion = AlMotion(has_dead_man=False)
    queue = deque()
    contact_speeds_mps = []
    for tick, commands in enumerate(commands_by_tick):
        queue += commands
        while queue and tick % 15 >= delayed_tick_count:
            send_command(motion, queue.popleft())
        previous_position = get_fingertip_position(motion)
        motion.step(0.0)
        if compute_arm_clearance_m(motion.joint_positions, RIGHT_ARM, limb, True) < 0.005:
            contact_speeds_mps.append(math.dist(previous_position, get_fingertip_position(motion)) / MOTION_TICK_S)
    assert 0.01 < max(contact_speeds_mps) < 1.5 * ArmShieldConfig().contact_speed_mps


def run_reach_on_slow_link(target_base, commands_per_period, config):
    """Return the fingertip's speeds at the limb, while the measured delay slows or ends the reach as in the tree."""
    limb = create_limb_capsule(target_base)
    trajectory = ArmTrajectory(create_reach_controller(OnnxPolicy(REACH_SPEC)))
    estimator = JointDelayEstimator()
    motion = AlMotion(has_dead_man=False)
    queue = deque(maxlen=10)
    commanded = STAND_POSITIONS_RAD.copy()
    estimator.delay_s = PERIOD_S  # The head's few messages are not delayed.
    estimator.start_reach()
    contact_speeds_mps = []
    for step in range(-MAX_DELAY_STEPS, 70):
        tick_input = create_tick_input(step * PERIOD_S, joint_positions=commanded)
        readings = replace(tick_input.readings, joint_positions=motion.joint_positions)
        estimator.add_sample(replace(tick_input, readings=readings))
        if estimator.delay_s > config.max_joint_delay_s:
            break
        if step < 0:
            continue
        goal = ReachGoal(
            RIGHT_ARM, target_base, obstacles=limb, is_link_slow=estimator.is_link_slow(config.slow_link_delay_s)
        )
        ticks = trajectory.extend(goal, commanded, motion.joint_positions)
        cycles = schedule_joint_commands(commanded, ticks[-1], ticks, [np.array([HEAD_YAW, HEAD_PITCH])], step)
        commanded = ticks[-1].copy()
        for tick, commands in enumerate(cycles):
            queue += commands
            if queue and tick < commands_per_period:
                send_command(motion, queue.popleft())
            previous_position = get_fingertip_position(motion)
            motion.step(0.0)
            if compute_arm_clearance_m(motion.joint_positions, RIGHT_ARM, limb, True) < 0.005:
                contact_speeds_mps.append(math.dist(previous_position, get_fingertip_position(motion)) / MOTION_TICK_S)
    return contact_speeds_mps


@pytest.mark.parametrize("target_base", [*TARGETS_BASE, (0.33, -0.33, 0.72)])
@pytest.mark.parametrize("commands_per_period", [1, 2, 3, 4, 5])
def test_reach_on_a_slow_link_is_gentle_or_makes_no_contact(target_base, commands_per_period):
    assert (
        max(run_reach_on_slow_link(target_base, commands_per_period, TouchConfig()), default=0.0)
        <= MAX_GENTLE_SPEED_MPS
    )


@pytest.mark.parametrize("target_base", TARGETS_BASE)
def test_reach_with_30_commands_per_second_stays_on_the_planned_path(target_base):
    """The driver accepts that rate while it publishes joint states at 10 Hz. Its queue holds the newest ten."""
    _, commands_by_tick, planned_positions = schedule_reach(target_base)
    motion = AlMotion(has_dead_man=False)
    queue = deque(maxlen=10)
    for tick, commands in enumerate(commands_by_tick):
        queue += commands
        if queue and tick % 5 < 3:
            send_command(motion, queue.popleft())
        motion.step(0.0)
        assert np.linalg.norm(planned_positions - get_fingertip_position(motion), axis=1).min() < 0.02
    assert math.dist(planned_positions[-1], get_fingertip_position(motion)) < 0.02
