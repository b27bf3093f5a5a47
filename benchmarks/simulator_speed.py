"""Compares the batched simulator with IR-SIM, in steps per second on one core, in the same rooms and the same run.

`pepper_sim` moves the robot and the people, checks collisions, simulates lasers and depth points, and updates the local
map. IR-SIM gets one lidar with the same number of rays and a single shape for each table and person, and has no map.
"""

import statistics
import tempfile
import time
from pathlib import Path
from typing import Any

import numba
import numpy as np
import yaml
from pepper_localmap.mapping.egocentric_view import EgocentricView
from pepper_localmap.planning.path_tracker import TrackedPath, get_lookahead_point, update_path_progress
from pepper_model.geometry.se2 import get_pose, get_twist
from pepper_model.jit.kernel import kernel
from pepper_model.jit.record import Array, Record, array_field, create_record_dtype
from pepper_model.robot.base import BASE_RADIUS_M, PERIOD_S
from pepper_model.robot.joints import JOINT_COUNT, STAND_POSITIONS_RAD
from pepper_model.robot.sensors import BEAM_COUNT
from pepper_perception.depth.depth_scan import COLUMN_COUNT, MAX_DEPTH_RANGE_M
from pepper_policies.controllers.gaze import GAZE_LOOKAHEAD_M, GazeConfig, compute_sweep_target, step_head
from pepper_policies.controllers.pure_pursuit import compute_pure_pursuit_twist
from pepper_sim.batch import Batch, WorldSlot, load_slot, slot_type, step_slot
from pepper_sim.generators.rooms import generate_clutter_scene
from pepper_sim.people.body_geometry import RECORDED_PERSON_RADIUS_M
from pepper_sim.physics.clearance import plan_ground_truth_path
from pepper_sim.physics.parameters import SimulationParameters
from pepper_sim.physics.primitives import concatenate_solids
from pepper_sim.scenarios.scene import Scene

ROOM_COUNT = 8
WORLD_COUNT = 32 * ROOM_COUNT
STEP_COUNT = 300
ROUND_COUNT = 3
IRSIM_LIDAR_FIELD_OF_VIEW_RAD = 4.2


class Driver(Record):
    """One record of the batch: a world, and the state of the controller that drives in it."""

    slot: WorldSlot
    tracked_path: TrackedPath
    egocentric_view: EgocentricView
    gaze_config: GazeConfig
    joint_positions: Array = array_field("f8", JOINT_COUNT)


@kernel
def step_driver(driver: Driver) -> None:
    """Follow the path by pure pursuit for one control period, while the head sweeps."""
    world = driver.slot.world
    pose = get_pose(world.robot.pose)
    update_path_progress(driver.tracked_path, pose)
    lookahead_base = get_lookahead_point(driver.tracked_path, pose, GAZE_LOOKAHEAD_M)
    velocity = get_twist(world.robot.velocity)
    gaze_config = driver.gaze_config
    head_target = compute_sweep_target(driver.egocentric_view, lookahead_base, velocity, world.time_s, gaze_config)
    step_head(driver.joint_positions, head_target, gaze_config)
    step_slot(driver.slot, compute_pure_pursuit_twist(driver.tracked_path, pose), driver.joint_positions)


def create_batch() -> Batch:
    """Return a batch of `WORLD_COUNT` empty worlds. `slot_type` sets the capacity of each."""
    return Batch(create_record_dtype(Driver, slot=slot_type()), WORLD_COUNT, step_driver)


def load_scenes(batch: Batch, scenes: list[Scene]) -> None:
    """Start an episode in every world of `batch`, cycling through the `ROOM_COUNT` scenes."""
    paths = [
        plan_ground_truth_path(scene.solids, scene.map.bounds, np.array(scene.scenario.robot.start[:2]), scene.goal)
        for scene in scenes
    ]
    for index in range(WORLD_COUNT):
        driver = batch.clear(index)
        load_slot(driver["slot"], scenes[index % ROOM_COUNT], SimulationParameters(), np.random.default_rng(index))
        driver["tracked_path"].set_path(paths[index % ROOM_COUNT])
        driver["gaze_config"] = GazeConfig().to_record()
        driver["joint_positions"] = STAND_POSITIONS_RAD


def measure_batch(batch: Batch, scenes: list[Scene]) -> tuple[float, Array]:
    """Run `STEP_COUNT` steps in every world.

    Returns:
        The steps per second of CPU time, and the twists for IR-SIM to repeat, of shape (ROOM_COUNT, STEP_COUNT, 3).
    """
    load_scenes(batch, scenes)
    cpu_time_s = 0.0
    twists = []
    for _ in range(STEP_COUNT):
        start_s = time.process_time()
        batch.step()
        cpu_time_s += time.process_time() - start_s
        twists.append(batch.records["slot"]["world"]["robot"]["velocity"][:ROOM_COUNT].tolist())
    return WORLD_COUNT * STEP_COUNT / cpu_time_s, np.swapaxes(twists, 0, 1)


def build_irsim_world(scene: Scene) -> dict[str, Any]:
    """Return the contents of IR-SIM's world file for `scene`."""
    boxes = [solid for solid in concatenate_solids([scene.walls, scene.furniture]) if solid.radius == 0]
    obstacles: list[dict[str, Any]] = [
        {
            "shape": {"name": "rectangle", "length": float(2 * box.half_x), "width": float(2 * box.half_y)},
            "state": [float(box.x), float(box.y), float(np.arctan2(box.sin, box.cos))],
        }
        for box in boxes
    ]
    person_shape = {"name": "circle", "radius": RECORDED_PERSON_RADIUS_M}
    obstacles += [{"shape": person_shape, "state": list(pose)} for pose in scene.people["pose"].tolist()]
    lidar = {
        "name": "lidar2d",
        "range_max": MAX_DEPTH_RANGE_M,
        "angle_range": IRSIM_LIDAR_FIELD_OF_VIEW_RAD,
        "number": BEAM_COUNT + COLUMN_COUNT,
    }
    robot = {
        "kinematics": {"name": "diff"},
        "shape": {"name": "circle", "radius": BASE_RADIUS_M},
        "state": list(scene.scenario.robot.start),
        "sensors": [lidar],
    }
    world = {"width": 18, "height": 10, "step_time": PERIOD_S, "collision_mode": "unobstructed"}
    return {"world": world, "robot": [robot], "obstacle": obstacles}


def measure_irsim(scenes: list[Scene], twists: Array) -> float:
    """Return IR-SIM's steps per second of CPU time, as it executes the `twists` from `measure_batch`."""
    import irsim  # Imported here, so that the rest of this example runs without IR-SIM.

    cpu_time_s = 0.0
    with tempfile.TemporaryDirectory() as directory:
        for scene, scene_twists in zip(scenes, twists, strict=True):
            world_path = Path(directory, "world.yaml")
            world_path.write_text(yaml.safe_dump(build_irsim_world(scene)))
            environment = irsim.make(str(world_path), display=False, disable_all_plot=True, log_level="ERROR")
            start_s = time.process_time()
            for vx, _, wz in scene_twists:
                environment.step(np.array([[vx], [wz]]))
            cpu_time_s += time.process_time() - start_s
    return ROOM_COUNT * STEP_COUNT / cpu_time_s


def main() -> None:
    """Measure both simulators alternately, and print the median ratio."""
    numba.set_num_threads(1)
    scenes = [generate_clutter_scene(seed) for seed in range(ROOM_COUNT)]
    batch = create_batch()
    measure_batch(batch, scenes)  # Compiles the kernels.
    ratios = []
    for _ in range(ROUND_COUNT):
        batch_rate, twists = measure_batch(batch, scenes)
        irsim_rate = measure_irsim(scenes, twists)
        ratios.append(batch_rate / irsim_rate)
        print(f"pepper_sim {batch_rate:8,.0f} steps/s    IR-SIM {irsim_rate:6,.0f} steps/s    {ratios[-1]:.1f} times")
    print(f"Median: {statistics.median(ratios):.1f} times IR-SIM on one core")


if __name__ == "__main__":
    main()
