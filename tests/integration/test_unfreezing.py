"""Whole episodes in which a person or an object blocks the path."""

import math

import pytest
from pepper_evaluation.runner import run_suite
from pepper_evaluation.summary import summarize_episodes
from pepper_evaluation.types import BenchmarkConfig
from pepper_model.robot.base import BASE_RADIUS_M
from pepper_model.robot.joints import LEFT_ARM, RIGHT_ARM, STAND_POSITIONS_RAD
from pepper_runtime.config import StackConfig
from pepper_runtime.options import StackOptions
from pepper_sim.episodes.result import EpisodeOutcome
from pepper_sim.episodes.runner import run_control_loop, run_episode
from pepper_sim.physics.clearance import compute_clearance
from pepper_sim.physics.parameters import SimulationParameters
from pepper_sim.physics.primitives import NO_OWNER, BodyPart
from pepper_sim.simulator import Simulator, get_rendered_camera
from pepper_unfreeze_bt.config import UnfreezeConfig
from pepper_unfreeze_bt.phrases import PHRASES
from pepper_unfreeze_bt.status import BehaviorState, TouchRefusal
from support.scenes import (
    assert_gentle_touches,
    create_blocked_doorway_scene,
    create_doorway_scene,
    create_room_scene,
    create_test_stack,
    run_recorded_episode,
)

SUITE_SEEDS = range(200_000, 200_018)


@pytest.mark.parametrize(("yaw", "camera_name"), [(0.0, "stock"), (1.57, "d435"), (3.14, "d435_rgbd")])
def test_recovery_person_who_yields_to_touch_runs_every_step_in_order(yaw, camera_name):
    result, recorder, states = run_recorded_episode(create_blocked_doorway_scene("touch", yaw), 1, camera_name)
    assert result.outcome is EpisodeOutcome.ARRIVED
    assert_gentle_touches(result)
    (touch,) = result.touches
    assert touch.part == "hand"
    assert touch.overshoot_m < 0.02
    remaining_states = iter(states)
    for state in ("drive", "wait", "ask", "approach", "reach", "retract", "drive"):
        assert state in remaining_states
    assert [text for _, text in recorder.utterances] == list(PHRASES["English"])
    announcement_time_s, _ = recorder.utterances[1]
    assert next(row.t for row in recorder.rows if row.state == "reach") == pytest.approx(announcement_time_s)
    gesture_rows = [row for row in recorder.rows if row.state in ("reach", "retract")]
    assert max(math.hypot(row.vx, row.vy, row.wz) for row in gesture_rows) < 0.03


def test_approach_tall_person_keeps_the_base_5_cm_from_their_feet():
    clearances_m = []

    def record_foot_clearance(simulator, *_):
        feet = simulator.solids[simulator.solids["top"] < 0.1]
        clearances_m.append(compute_clearance(feet, *simulator.pose[:2], 1.0, NO_OWNER) - BASE_RADIUS_M)

    scene = create_blocked_doorway_scene("nothing", 3.14, height=2.0)
    assert run_episode(scene, 0, observer=record_foot_clearance).touches
    assert min(clearances_m) >= 0.05


def test_touch_hands_in_pockets_targets_the_forearm():
    result, _, _ = run_recorded_episode(create_blocked_doorway_scene("touch", 1.57, hands="pockets"))
    assert result.outcome is EpisodeOutcome.ARRIVED
    assert {touch.part for touch in result.touches} == {"forearm"}


def test_recovery_person_who_yields_to_speech_is_thanked_and_not_touched():
    scene = create_blocked_doorway_scene("speech")
    result, recorder, _ = run_recorded_episode(scene, language="French", thanks_text="Merci bien.")
    assert result.outcome is EpisodeOutcome.ARRIVED
    assert result.touches == []
    assert recorder.utterances[0][1] == PHRASES["French"].request
    assert recorder.utterances[-1][1] == "Merci bien."


@pytest.mark.parametrize("max_touches", [0, 1, 2])
def test_recovery_person_who_never_yields_is_touched_at_most_max_touches_times(max_touches):
    result, recorder, states = run_recorded_episode(create_blocked_doorway_scene("nothing"), max_touches=max_touches)
    assert result.outcome is EpisodeOutcome.BLOCKED
    assert states.count(BehaviorState.REACH) == max_touches
    assert min(max_touches, 1) <= len(result.touches) <= max_touches
    last_row = recorder.rows[-1]
    assert (last_row.vx, last_row.vy, last_row.wz) == pytest.approx((0.0, 0.0, 0.0), abs=0.02)


def test_recovery_with_speech_disabled_and_long_wait_is_silent_and_waits():
    scene = create_blocked_doorway_scene("touch")
    result, recorder, _ = run_recorded_episode(scene, max_asks=0, announce=False, thank=False, wait_s=6)
    assert result.outcome is EpisodeOutcome.ARRIVED
    assert recorder.utterances == []
    assert sum(row.state == BehaviorState.WAIT for row in recorder.rows) >= 60


@pytest.mark.parametrize(("arms", "unused_arm"), [("left", RIGHT_ARM), ("right", LEFT_ARM)])
def test_touch_with_one_configured_arm_leaves_the_other_at_rest(arms, unused_arm):
    def assert_arm_at_rest(simulator, *_):
        assert simulator.robot.joint_positions[unused_arm] == pytest.approx(STAND_POSITIONS_RAD[unused_arm])

    options = StackOptions(config=StackConfig(unfreeze=UnfreezeConfig(arms=arms)))
    assert_gentle_touches(run_episode(create_blocked_doorway_scene("touch"), 0, options, assert_arm_at_rest))


def test_reach_withdrawn_hand_retracts_without_contact():
    states = []

    def move_hands_out_of_reach(simulator, _, command):
        states.append(command.state)
        if states.count(BehaviorState.REACH) == 12:
            is_hand = simulator.solids["body_part"] == BodyPart.HAND
            simulator.solids["bottom"][is_hand] = 1.5
            simulator.solids["top"][is_hand] = 1.6
        assert not simulator.touches or BehaviorState.RETRACT in states

    run_episode(create_blocked_doorway_scene("touch"), 0, observer=move_hands_out_of_reach)
    assert states[states.index(BehaviorState.REACH) + 18] is BehaviorState.RETRACT


@pytest.mark.parametrize(("start", "yaw", "seed"), [((3.1, 2.9, 0), 3.14, 2), ((3.15, 2.95, 0), -1.5, 4)])
def test_recovery_started_directly_at_a_blocker_turns_around_to_make_space(start, yaw, seed):
    result = run_episode(create_doorway_scene([{"pose": (3.8, 3, yaw), "yields_to": "touch"}], start=start), seed)
    assert result.outcome is EpisodeOutcome.ARRIVED
    assert result.min_clearance_m > 0.05
    assert_gentle_touches(result)


def test_recovery_queue_is_touched_in_order_and_a_bystander_is_not():
    queue = [{"pose": (x, 3, 0), "yields_to": "touch", "height": height} for x, height in ((3.8, 1.62), (4.6, 1.85))]
    bystander = {"pose": (3.4, 4.0, 0), "yields_to": "touch"}
    result, _, _ = run_recorded_episode(create_doorway_scene([*queue, bystander]))
    assert result.outcome is EpisodeOutcome.ARRIVED
    assert [touch.person for touch in result.touches] == [0, 1]


def test_recovery_bystander_of_a_blocking_crate_is_not_touched():
    crate = {"type": "cylinder", "position": (3.6, 3.0), "radius": 0.22, "height": 1.3}
    bystander = {"pose": (3.45, 3.85, 2.4), "height": 1.9, "yields_to": "nothing"}
    result, _, _ = run_recorded_episode(create_doorway_scene([bystander], [crate]))
    assert result.outcome is EpisodeOutcome.BLOCKED
    assert result.touches == []


def create_detour_scene():
    partition = {"type": "box", "pose": (4, 1.2, 0), "size": (0.1, 2.4), "height": 2.5, "mapped": True}
    return create_room_scene(people=[{"pose": (4, 3, 0)}], obstacles=[partition])


def create_passing_pedestrian_scene():
    return create_doorway_scene([{"path": [(3.4, 1.0), (3.4, 5.0)], "speed": 0.6}])


@pytest.mark.parametrize("create_scene", [create_detour_scene, create_passing_pedestrian_scene])
def test_navigation_with_a_short_detour_or_a_passing_pedestrian_addresses_nobody(create_scene):
    result, recorder, _ = run_recorded_episode(create_scene())
    assert result.outcome is EpisodeOutcome.ARRIVED
    assert result.touches == []
    assert recorder.utterances == []


@pytest.mark.parametrize("person_fields", [{"height": 1.54}, {"height": 2.0, "seat": "wheelchair"}, {"seat": "stool"}])
def test_recovery_child_or_seated_person_is_asked_and_never_approached(person_fields):
    result, recorder, states = run_recorded_episode(create_blocked_doorway_scene("touch", **person_fields))
    assert result.outcome is EpisodeOutcome.BLOCKED
    assert result.touches == []
    assert recorder.utterances
    assert BehaviorState.APPROACH not in states


@pytest.mark.parametrize(
    ("position", "height_m"),
    [((3.55, 2.65), 0.6), ((2.9, 4.15), 0.75), ((3.8, 1.6), 1.1), ((4.5, 3.15), 0.9), ((2.6, 2.5), 1.54)],
    ids=["at the legs", "beside the robot", "at the wall", "behind the adult", "tall"],
)
def test_recovery_adult_near_a_child_is_not_touched(position, height_m):
    child = {"pose": (*position, 0), "height": height_m, "yields_to": "nothing"}
    result, _, states = run_recorded_episode(create_doorway_scene([{"pose": (3.8, 3, 0), "yields_to": "touch"}, child]))
    assert result.outcome is EpisodeOutcome.BLOCKED
    assert BehaviorState.REACH not in states


def test_recovery_started_beside_an_unobserved_child_looks_around_and_does_not_touch():
    child = {"pose": (2.75, 2.05, 0), "height": 0.8, "yields_to": "nothing"}
    scene = create_doorway_scene([{"pose": (3.8, 3, 0), "yields_to": "touch"}, child], start=(2.75, 3, 0))
    _, _, states = run_recorded_episode(scene)
    assert BehaviorState.REACH not in states


@pytest.mark.parametrize(
    ("people", "obstacles"),
    [
        ([{"pose": (3.0, 4.7, 0), "height": 1.0, "yields_to": "nothing"}], []),
        ([{"pose": (3.1, 4.0, 0), "height": 1.65, "yields_to": "nothing"}], []),
        ([], [{"type": "table", "pose": (3.2, 1.5, 0), "size": (1.2, 0.7)}]),
    ],
    ids=["distant child", "adult", "table"],
)
def test_recovery_adult_near_no_child_is_touched(people, obstacles):
    scene = create_doorway_scene([{"pose": (3.8, 3, 0), "yields_to": "touch"}, *people], obstacles)
    result, _, _ = run_recorded_episode(scene)
    assert result.outcome is EpisodeOutcome.ARRIVED
    assert_gentle_touches(result)


@pytest.mark.parametrize("position", [(5.0, 3.0), (5.2, 3.1)])
def test_recovery_person_on_the_goal_is_neither_touched_nor_thanked(position):
    scene = create_room_scene(goal=(5, 3), people=[{"pose": (*position, 1.0), "yields_to": "touch"}])
    result, recorder, _ = run_recorded_episode(scene)
    assert result.touches == []
    assert {text for _, text in recorder.utterances} <= {PHRASES["English"].request}


def test_recovery_with_late_joints_refuses_the_touch_and_reports_why():
    refusals = set()

    def record_refusal(_, stack, __):
        refusals.add(stack.executor.touch_refusal)

    parameters = SimulationParameters(latency_s=0.5)
    options = StackOptions(latency_s=parameters.latency_s)
    result = run_episode(create_blocked_doorway_scene("touch"), 0, options, record_refusal, parameters)
    assert result.touches == []
    assert TouchRefusal.JOINTS_TOO_SLOW in refusals


def test_recovery_person_without_sway_is_not_approached():
    scene = create_blocked_doorway_scene("touch")
    scene.people["sway_amplitude_m"] = 0.0
    result, _, states = run_recorded_episode(scene)
    assert result.outcome is EpisodeOutcome.BLOCKED
    assert BehaviorState.APPROACH not in states


def test_inspection_invalid_depth_on_the_person_is_no_departure():
    scene = create_blocked_doorway_scene("nothing")
    simulator = Simulator(scene, 0, SimulationParameters())
    stack = create_test_stack(scene)
    while stack.executor.inspection.selected_person is None:
        assert simulator.time_s < 60.0
        simulator.apply_command(stack.step(simulator.read_sensors()))
    for _ in range(40):
        readings = simulator.read_sensors()
        readings.depth_mm[readings.depth_mm < 1500] = 0
        simulator.apply_command(stack.step(readings))
        assert not stack.executor.inspection.has_person_left()


def test_recovery_with_slow_depth_refuses_the_touch_and_reports_why():
    refusals = set()

    def record_refusal(_, stack, __):
        refusals.add(stack.executor.touch_refusal)

    parameters = SimulationParameters(depth_period_s=0.5)
    result = run_episode(create_blocked_doorway_scene("touch"), 0, None, record_refusal, parameters)
    assert result.touches == []
    assert TouchRefusal.DEPTH_TOO_SLOW in refusals


def test_unfreeze_suite_every_scene_group_passes_without_collision():
    summary = summarize_episodes(list(run_suite("unfreeze", BenchmarkConfig(), SUITE_SEEDS, 2)))
    # Someone under 1.62 m may be measured as a child, which forbids touching them and their neighbors.
    assert summary["groups"]["taller, near no short adult"]["success"] > 0.9
    assert set(summary["failures"].values()) <= {"blocked"}
    assert summary["collision"] == 0
    assert summary["medians"]["noticed_s"] < 3


def test_no_touch_suite_every_scene_group_never_raises_an_arm():
    summary = summarize_episodes(list(run_suite("no-touch", BenchmarkConfig(), SUITE_SEEDS, 2)))
    assert summary["success"] == 1.0
    assert summary["arm_raised"] == 0.0
    assert [summary["touches"][part] for part in ("hand", "forearm", "other")] == [0, 0, 0]


def run_episode_with_tilted_camera(scene, tilt_deg, camera_name="stock"):
    simulator = Simulator(scene, 1, SimulationParameters(), get_rendered_camera(camera_name))
    simulator.robot.camera_pitch_error_rad = math.radians(tilt_deg)
    stack = create_test_stack(scene)
    return run_control_loop(simulator, stack, 1, None), stack


@pytest.mark.parametrize("tilt_deg", [-3.0, 3.0])
def test_recovery_with_tilted_camera_measures_a_child_correctly_and_does_not_touch(tilt_deg):
    result, stack = run_episode_with_tilted_camera(create_blocked_doorway_scene("touch", height=1.54), tilt_deg)
    assert result.touches == []
    assert stack.executor.inspection.persons[0].height_m == pytest.approx(1.54, abs=0.025)


@pytest.mark.parametrize("camera_name", ["stock", "d435_rgbd"])
@pytest.mark.parametrize("tilt_deg", [-3.0, 3.0])
def test_recovery_with_tilted_camera_touches_an_adult_gently(tilt_deg, camera_name):
    result, _ = run_episode_with_tilted_camera(create_blocked_doorway_scene("touch"), tilt_deg, camera_name)
    assert result.outcome is EpisodeOutcome.ARRIVED
    assert_gentle_touches(result)
