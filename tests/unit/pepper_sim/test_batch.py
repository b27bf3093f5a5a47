import inspect
import os
import subprocess
import sys

import numpy as np
import pytest
from pepper_localmap.mapping.egocentric_view import EgocentricView
from pepper_localmap.planning.path_tracker import TrackedPath, get_lookahead_point, update_path_progress
from pepper_model.geometry.se2 import Twist, get_pose, get_twist
from pepper_model.jit.kernel import kernel
from pepper_model.jit.record import Record, create_record_dtype
from pepper_model.robot.joints import JOINT_COUNT, STAND_POSITIONS_RAD
from pepper_policies.controllers.gaze import GAZE_LOOKAHEAD_M, GazeConfig, compute_sweep_target, step_head
from pepper_policies.controllers.pure_pursuit import compute_pure_pursuit_twist
from pepper_sim.batch import Batch, load_slot, slot_type, step_slot
from pepper_sim.generators.rooms import generate_clutter_scene
from pepper_sim.physics.clearance import plan_ground_truth_path
from pepper_sim.physics.parameters import SimulationParameters
from pepper_sim.physics.primitives import concatenate_solids
from pepper_sim.scenarios.scene import DEMO_SCENARIO_PATH, Scene
from pepper_sim.simulator import Simulator
from support.scenes import DRIFT_FREE_PARAMETERS

from pepper_sim import batch as batch_module

# The record and the kernel of the manual's example, benchmarks/simulator_speed.py.
DRIVER_DTYPE = create_record_dtype(
    Record,
    slot=slot_type(),
    route=TrackedPath,
    egocentric_view=EgocentricView,
    gaze=GazeConfig,
    posture=("f8", JOINT_COUNT),
)

CUDA_BATCH_PROGRAM = """
import threading
from numba import cuda
from pepper_model.jit.record import Record, create_record_dtype
from pepper_sim.batch import CudaBatch

# Numba's CUDA simulator provides `grid` only to kernels that have `cuda` as a global.
cuda.grid = lambda _: threading.current_thread().threadIdx.x

def accumulate(record):
    record["total"] += record["input"]
    record["output"] = record["total"]

batch = CudaBatch(create_record_dtype(Record, input="f4", output="f8", total="f8"), 3, accumulate, last_shared="output")
batch.records["input"] = 1, 2, 3
batch.step()
batch.clear(1)["total"] = 100
batch.step()
print(batch.records["output"].tolist())
"""


@kernel
def step_driver(driver):
    world = driver.slot.world
    pose = get_pose(world.robot.pose)
    update_path_progress(driver.route, pose)
    lookahead_base = get_lookahead_point(driver.route, pose, GAZE_LOOKAHEAD_M)
    velocity = get_twist(world.robot.velocity)
    head_target = compute_sweep_target(driver.egocentric_view, lookahead_base, velocity, world.time_s, driver.gaze)
    step_head(driver.posture, head_target, driver.gaze)
    step_slot(driver.slot, compute_pure_pursuit_twist(driver.route, pose), driver.posture)


@kernel
def step_at_rest(slot):
    step_slot(slot, Twist(0.0, 0.0, 0.0), STAND_POSITIONS_RAD)


def test_batch_manual_example_drives_every_world_along_its_path():
    scenes = [generate_clutter_scene(seed) for seed in range(2)]
    batch = Batch(DRIVER_DTYPE, 4, step_driver)
    for index in range(4):
        scene = scenes[index % 2]
        path = plan_ground_truth_path(
            scene.solids, scene.map.bounds, np.array(scene.scenario.robot.start[:2]), scene.goal
        )
        driver = batch.clear(index)
        load_slot(driver["slot"], scene, SimulationParameters(), np.random.default_rng(index))
        driver["route"].set_path(path)
        driver["gaze"] = GazeConfig().to_record()
        driver["posture"] = STAND_POSITIONS_RAD
    velocities = []
    for _ in range(150):
        batch.step()
        velocities.append(batch.records["slot"]["world"]["robot"]["velocity"].tolist())

    assert np.shape(velocities) == (150, 4, 3)
    assert np.max(velocities, axis=0)[:, 0].min() > 0.2
    assert batch.records["slot"]["world"]["time_s"] == pytest.approx([15.0] * 4)
    assert batch.records["route"]["progress_index"].min() > 10


def test_scene_has_the_fields_that_the_manual_example_exports():
    scene = generate_clutter_scene(0)
    solids = concatenate_solids([scene.walls, scene.furniture])
    assert {"x", "y", "cos", "sin", "half_x", "half_y", "radius"} <= set(solids.dtype.names)
    assert np.shape(scene.people["pose"].tolist()) == (10, 3)


@pytest.mark.parametrize(
    ("name", "expected_parameters"),
    [
        ("slot_type", ["solids", "people"]),
        ("load_slot", ["slot", "scene", "conditions", "rng"]),
        ("step_slot", ["slot", "twist", "posture"]),
        ("cuda_entry", ["step"]),
        ("Batch", ["dtype", "size", "step"]),
        ("CudaBatch", ["dtype", "size", "step", "last_shared"]),
    ],
)
def test_batch_module_keeps_its_public_names_and_parameters(name, expected_parameters):
    assert list(inspect.signature(getattr(batch_module, name)).parameters) == expected_parameters


def test_step_slot_scene_from_a_ros_map_matches_the_single_simulator():
    scene = Scene.from_file(DEMO_SCENARIO_PATH)
    batch = Batch(slot_type(len(scene.solids), len(scene.people)), 3, step_at_rest)
    for index in range(3):
        load_slot(batch.clear(index), scene, DRIFT_FREE_PARAMETERS, np.random.default_rng(index))
    batch.step()
    for index, slot in enumerate(batch.records):
        expected_scan = Simulator(scene, index, DRIFT_FREE_PARAMETERS).read_sensors().scan_ranges_m
        assert np.array_equal(slot.world.range_sensors.scan, expected_scan)
        assert slot.local_map.laser_points.count > 10


def test_load_slot_insufficient_capacity_names_the_required_slot_type():
    slot = np.zeros(1, slot_type(solids=4))[0]
    with pytest.raises(ValueError, match="needs slot_type"):
        load_slot(slot, Scene.from_file(DEMO_SCENARIO_PATH), DRIFT_FREE_PARAMETERS, np.random.default_rng(0))


def test_cuda_batch_keeps_device_state_and_uploads_a_cleared_record():
    environment = os.environ | {"NUMBA_ENABLE_CUDASIM": "1"}
    output = subprocess.check_output([sys.executable, "-c", CUDA_BATCH_PROGRAM], env=environment, text=True)
    assert output == "[2.0, 100.0, 6.0]\n"
