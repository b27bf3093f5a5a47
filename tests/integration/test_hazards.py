"""Obstacles that the lasers or the camera cannot detect, and keep-out zones."""

import math
from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from pepper_localmap.static_map import StaticMap
from pepper_model.errors import InputError
from pepper_model.geometry.se2 import ZERO_TWIST, Twist
from pepper_model.robot.base import BASE_RADIUS_M
from pepper_runtime.navigation_stack import NavigationStack
from pepper_runtime.status import format_status
from pepper_sim.episodes.runner import run_episode
from pepper_sim.generators.hazards import generate_hazard_scene
from pepper_sim.generators.rooms import RoomLayout, generate_room
from pepper_sim.physics.parameters import LINK_PRESETS
from pepper_sim.physics.primitives import compute_distance_to_solid
from pepper_sim.scenarios.scene import Scene
from pepper_sim.simulator import Simulator
from pepper_unfreeze_bt.behaviors.base import ActionLeaf
from pepper_unfreeze_bt.status import BehaviorState
from pepper_unfreeze_bt.trees import Task
from py_trees.common import Status
from support.scenes import (
    DRIFT_FREE_PARAMETERS,
    TABLE,
    create_gaze_positions,
    create_posed_simulator,
    create_room_scene,
    create_test_stack,
    run_recorded_episode,
    write_keep_out_mask,
)

CLIFF = {"type": "drop", "pose": (4.5, 3, 0.3), "size": (1.2, 2.0)}
SUNLIGHT = {"type": "sunlight", "pose": (4.5, 3, 0), "size": (3.0, 8.0)}
GLASS = {"type": "box", "pose": (4, 3, 0), "size": (0.02, 6), "height": 2.0, "surface": "glass"}
FULL_SPEED = Twist(0.5, 0.0, 0.0)


class RequestVelocity(ActionLeaf):
    """Requests the velocity that `get_velocity` returns, regardless of obstacles, and sweeps in that direction."""

    def __init__(self, context, get_velocity):
        super().__init__(context.tick, BehaviorState.DRIVE)
        self._head = context.head
        self._get_velocity = get_velocity

    def update(self):
        velocity = self._get_velocity()
        self.request.velocity = velocity
        self._head.sweep_toward(self.input.odom_pose.to_parent(np.array(velocity[:2])))
        return Status.RUNNING


def run_with_shield_only(simulator, get_velocity, step_count, latency_s=0.1):
    stack = create_test_stack(simulator.scene, latency_s=latency_s)
    stack.start_task(Task(lambda context: RequestVelocity(context, get_velocity)))
    for _ in range(step_count):
        simulator.apply_command(stack.step(simulator.read_sensors()))
    return stack


def create_simulator(**scene_fields):
    return Simulator(create_room_scene(**scene_fields), 0, DRIFT_FREE_PARAMETERS)


@settings(max_examples=12)
@given(st.integers(0, 2**32 - 1), st.sampled_from(list(LINK_PRESETS)))
def test_shield_any_request_hits_no_static_obstacle(seed, link):
    rng = np.random.default_rng(seed)
    parameters = LINK_PRESETS[link]
    layout = RoomLayout(
        (8, 6), table_count=2, standing_person_count=0, box_count=4, pole_count=4, min_trip_distance_m=2.0
    )
    scene = generate_room(layout, rng)
    simulator = Simulator(scene, seed, parameters)
    targets = rng.choice(scene.furniture, 4)

    def compute_collision_course():
        target = targets[int(simulator.time_s) // 10 % len(targets)]
        x, y = simulator.pose.to_local(np.array((target["x"], target["y"])))
        return Twist(10 * x, 10 * y, math.atan2(y, x) + rng.normal(0.0, 2.0))

    run_with_shield_only(simulator, compute_collision_course, 400, parameters.latency_s + parameters.latency_jitter_s)
    assert not simulator.collision_state.has_collided


@pytest.mark.parametrize(
    "hazard",
    [
        CLIFF,
        CLIFF | {"depth": 0.12},
        CLIFF | {"depth": 5.0},
        TABLE | {"surface": "black"},
        TABLE | {"surface": "black", "height": 0.45},
    ],
    ids=["stair", "step", "shaft", "black table", "black coffee table"],
)
def test_navigation_hazard_visible_only_in_depth_is_avoided(hazard):
    result, _, _ = run_recorded_episode(create_room_scene(obstacles=[hazard]))
    assert result.outcome == "arrived"
    assert result.min_clearance_m > (0.2 if hazard["type"] == "drop" else 0.03)


@pytest.mark.parametrize("hazard", [CLIFF | {"size": (1, 8)}, GLASS, TABLE | {"surface": "black", "size": (0.8, 6)}])
def test_shield_cliff_glass_or_black_table_stops_before_it(hazard):
    simulator = create_simulator(start=(1, 3, 0), obstacles=[hazard])
    run_with_shield_only(simulator, lambda: FULL_SPEED, 200)
    assert not simulator.collision_state.has_collided
    assert simulator.pose.x > 2.2


@pytest.mark.parametrize(
    "seed", [857, 3509, 4133, 2948, 100092], ids=["black table", "beside a wall", "high table", "shaft", "stair"]
)
def test_navigation_corner_passing_below_image_keeps_clearance(seed):
    _, scene = generate_hazard_scene(seed)
    result = run_episode(scene, seed)
    assert result.min_clearance_m > 0.04
    assert result.path_m > 2.0


def test_navigation_black_poster_beside_narrow_door_does_not_close_it():
    walls = [
        {"type": "box", "pose": (4, y, 0), "size": (0.1, 2.62), "height": 2.5, "mapped": True} for y in (1.31, 4.69)
    ]
    poster = {"type": "box", "pose": (3.93, 3.75, 0), "size": (0.02, 0.5), "bottom": 0.4, "height": 1.0}
    scene = create_room_scene(obstacles=[*walls, poster | {"surface": "black"}])
    assert run_episode(scene, 0).outcome == "arrived"


@pytest.mark.parametrize("pitch_error_deg", [-3.5, 3.5])
def test_local_map_camera_pitch_error_creates_no_points_on_floor(pitch_error_deg):
    simulator = create_simulator(size=(12, 12), start=(2, 6, 0))
    simulator.robot.camera_pitch_error_rad = math.radians(pitch_error_deg)
    stack = run_with_shield_only(simulator, lambda: FULL_SPEED, 100)
    assert simulator.pose.x > 5
    assert stack.world_model.local_map.depth_points.count == 0


def test_safe_speed_external_controller_is_slowed_before_obstacle():
    simulator = create_simulator(start=(1, 3, 0), obstacles=[TABLE | {"pose": (6, 3, 0)}])
    stack = NavigationStack(StaticMap())
    max_speed_mps = 0.0
    while simulator.collision_state.clearance_m > 0.04:
        command = stack.step(replace(simulator.read_sensors(), is_externally_driven=True))
        simulator.apply_command(replace(command, velocity=Twist(command.safe_speed_mps, 0.0, 0.0)))
        max_speed_mps = max(max_speed_mps, simulator.velocity.vx)
    assert max_speed_mps > 0.45
    assert simulator.velocity.vx < 0.05


@pytest.mark.parametrize(("hazard", "expected"), [(CLIFF, True), (SUNLIGHT, False)])
def test_simulator_cliff_is_a_fall_and_sunlight_is_no_collision(hazard, expected):
    simulator = create_posed_simulator(
        create_room_scene(start=(4.5, 3, 0), obstacles=[hazard]), create_gaze_positions()
    )
    assert simulator.collision_state.has_fallen == expected
    assert simulator.collision_state.has_collided == expected


def test_navigation_sunlit_floor_is_crossed_with_warning():
    simulator = create_simulator(obstacles=[SUNLIGHT | {"blank": 0.7}])
    stack = create_test_stack(simulator.scene)
    warnings = set()
    while math.dist(simulator.pose.xy, simulator.scene.goal) > 0.25 and simulator.time_s < 90:
        command = stack.step(simulator.read_sensors())
        simulator.apply_command(command)
        warnings.add(format_status(command.warning))
    assert simulator.time_s < 90
    assert "most of the depth image is blank, as in sunlight, so the robot is slow" in warnings


def test_navigation_person_lying_on_floor_is_avoided():
    result, _, _ = run_recorded_episode(create_room_scene(people=[{"pose": (4.5, 3, 1.2), "lying": True}]))
    assert result.outcome == "arrived"
    assert result.walked_into_count == 0
    assert result.touches == []
    assert result.min_clearance_m > 0.04


@pytest.mark.parametrize(("surface", "expected"), [("matte", False), ("glass", True)])
def test_local_map_only_unexplained_echo_creates_virtual_obstacles(surface, expected):
    simulator = create_simulator(start=(3, 3, 0), obstacles=[GLASS | {"surface": surface}])
    stack = run_with_shield_only(simulator, lambda: ZERO_TWIST, 10)
    assert (stack.world_model.local_map.virtual_obstacles.count > 0) == expected


@pytest.mark.parametrize("resolution_m", [0.01, 0.05, 0.2])
def test_navigation_keep_out_mask_over_glass_is_avoided(tmp_path, resolution_m):
    pane = GLASS | {"pose": (4, 2, 0), "size": (0.02, 4)}
    mask_path = write_keep_out_mask(tmp_path, (4, 0), (4, 4), resolution_m)
    scene = create_room_scene(goal=(7, 1), start=(1, 1, 0), obstacles=[pane], keep_out=mask_path)
    result, recorder, states = run_recorded_episode(scene)
    assert result.outcome == "arrived"
    assert states == ["drive"]
    min_distance_m = min(compute_distance_to_solid(scene.furniture[0], row.x, row.y) for row in recorder.rows)
    assert min_distance_m > BASE_RADIUS_M + 0.1


def test_navigation_gap_beside_mapped_glass_is_approached_but_not_entered():
    pane = GLASS | {"pose": (4.5, 3.25, 0), "size": (4, 0.05), "mapped": True}
    blocks = [{"type": "box", "pose": (4.5, y, 0), "size": (1, 2.7), "height": 1.0} for y in (1.35, 4.65)]
    scene = create_room_scene(start=(1, 2.9, 0), goal=(7.3, 2.9), obstacles=[pane, *blocks], time_limit=60)
    result, recorder, _ = run_recorded_episode(scene)
    assert result.outcome in ("blocked", "timeout")
    assert 2.0 < max(row.x for row in recorder.rows) < 4.0


def test_shield_keep_out_zone_stops_before_it(tmp_path):
    simulator = create_simulator(keep_out=write_keep_out_mask(tmp_path, (4, 0), (5, 6)))
    run_with_shield_only(simulator, lambda: FULL_SPEED, 100)
    assert 3.4 < simulator.pose.x < 4 - BASE_RADIUS_M


def test_scene_goal_in_zone_or_missing_mask_is_rejected_by_key(tmp_path):
    mask_path = write_keep_out_mask(tmp_path, (6, 2), (8, 4))
    scenario_path = tmp_path / "scenario.yaml"
    scenario_path.write_text(f"room: [8, 6]\nrobot: {{start: [1, 1, 0], goal: [7, 3]}}\nkeep_out: {mask_path.name}")
    with pytest.raises(InputError, match=r"robot\.goal: .* keep-out zone"):
        Scene.from_file(scenario_path)
    mask_path.unlink()
    with pytest.raises(InputError, match="keep_out: "):
        Scene.from_file(scenario_path)
