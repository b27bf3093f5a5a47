"""Steps many worlds in parallel, on CPU threads or on CUDA, with the same kernels.

A batch is an array of records and a kernel that advances one record. The record embeds a `WorldSlot`, which
`slot_type` sizes, `load_slot` initializes and `step_slot` advances. These names and their parameters are public API.
"""

from collections.abc import Callable
from functools import cache
from types import FunctionType
from typing import Any, TypeAlias

import numba
import numpy as np
from pepper_localmap.mapping.depth_layer import integrate_depth_scan
from pepper_localmap.mapping.laser_layer import integrate_scan
from pepper_localmap.mapping.local_map import LocalMap
from pepper_localmap.mapping.scratch import MappingScratch
from pepper_localmap.tracking.pedestrian_tracker import TrackerConfig
from pepper_model.geometry.se2 import Twist, get_pose, get_twist
from pepper_model.jit.kernel import compile_kernel, kernel
from pepper_model.jit.record import Array, Record, array_field, create_record_dtype
from pepper_perception.depth.depth_scan import DepthScan
from pepper_perception.laser.beams import LaserBeams

from pepper_sim.people.motion import People, PersonState
from pepper_sim.physics.parameters import SimulationParameters
from pepper_sim.physics.primitives import Solid, Solids
from pepper_sim.physics.world import WorldState, poll_depth_frame, sample_message_delivery, step_world
from pepper_sim.scenarios.scene import Scene
from pepper_sim.sensors.analytic_depth import DepthScanCaster, cast_depth_scan
from pepper_sim.sensors.range_sensors import update_laser_scan

DEFAULT_SOLID_CAPACITY = 320
DEFAULT_PERSON_CAPACITY = 16
CUDA_THREADS_PER_BLOCK = 64

StepKernel: TypeAlias = Callable[[Any], None]  # Its argument is one record of the batch.

_DEFAULT_TRACKER_CONFIG = TrackerConfig().to_record()
_step_record: StepKernel  # Defined only in the copies that `_compile_parallel_loop` makes of `_step_all_records`.


class WorldSlot(Record):
    """One world of a batch, with the robot's sensor data and local map."""

    world: WorldState
    solid_count: int
    person_count: int
    solids: Solids = array_field(Solid, (DEFAULT_SOLID_CAPACITY,))
    people: People = array_field(PersonState, (DEFAULT_PERSON_CAPACITY,))
    caster: DepthScanCaster
    beams: LaserBeams
    depth: DepthScan
    local_map: LocalMap
    mapping_scratch: MappingScratch
    tracker_config: TrackerConfig


def slot_type(solids: int = DEFAULT_SOLID_CAPACITY, people: int = DEFAULT_PERSON_CAPACITY) -> np.dtype[np.void]:
    """Return the dtype of a `WorldSlot` with these capacities. The map of a real building has thousands of solids."""
    return create_record_dtype(
        WorldSlot, solids=array_field(Solid, (solids,)), people=array_field(PersonState, (people,))
    )


def load_slot(slot: WorldSlot, scene: Scene, conditions: SimulationParameters, rng: np.random.Generator) -> None:
    """Start an episode of `scene` in a zeroed `slot`. Raises ValueError if the slot's capacity is too small."""
    solids, people = scene.initialize_world(slot.world, conditions, rng)
    if len(solids) > len(slot.solids) or len(people) > len(slot.people):
        raise ValueError(
            f"this scene needs slot_type(solids={len(solids)}, people={len(people)}), "
            f"but the slot has solids={len(slot.solids)}, people={len(slot.people)}"
        )
    slot.solid_count = len(solids)
    slot.person_count = len(people)
    slot.solids[: len(solids)] = solids
    slot.people[: len(people)] = people
    slot.tracker_config = _DEFAULT_TRACKER_CONFIG


@kernel
def step_slot(slot: WorldSlot, twist: Twist, posture: Array) -> None:
    """Advance one world by a control period, simulate its lasers and depth scan, and update its local map.

    Args:
        slot: Updated in place.
        twist: The commanded velocity in the base frame.
        posture: The commanded joint positions in rad. Shape (JOINT_COUNT,).
    """
    world = slot.world
    robot = world.robot
    solids = slot.solids[: slot.solid_count]
    step_world(world, solids, slot.people[: slot.person_count], twist, posture)
    pose_odom = get_pose(robot.odom)
    update_laser_scan(world.range_sensors, robot, solids, world.time_s)
    if sample_message_delivery(world):
        integrate_scan(
            slot.local_map,
            slot.mapping_scratch,
            world.range_sensors.scan,
            slot.beams,
            pose_odom,
            get_twist(robot.measured_velocity),
            world.time_s,
            slot.tracker_config,
        )
    if poll_depth_frame(world):
        cast_depth_scan(slot.caster, robot, solids, slot.depth)
        integrate_depth_scan(
            slot.local_map, slot.mapping_scratch, slot.depth, pose_odom, world.time_s, slot.tracker_config
        )


class Batch:
    """An array of `size` zeroed `records`, and a kernel `step` that CPU threads run on each of them."""

    def __init__(self, dtype: np.dtype[np.void], size: int, step: StepKernel) -> None:
        self.records: Array = np.empty(size, dtype)
        self._step_kernel = step
        self._record_bytes = self.records.view(np.uint8).reshape(size, -1)
        self._record_bytes[:] = 0

    def step(self) -> None:
        """Run the kernel once on every record."""
        _compile_parallel_loop(self._step_kernel)(self.records)

    def clear(self, index: int) -> Any:  # noqa: ANN401
        """Set the record at `index` to zero, and return it."""
        self._record_bytes[index] = 0
        return self.records[index]


class CudaBatch(Batch):
    """A batch whose records are stored and stepped on the GPU.

    Each step synchronizes only the header of each record: its fields up to and including `last_shared`. A record that
    `clear` has returned is uploaded completely before the next step.
    """

    def __init__(self, dtype: np.dtype[np.void], size: int, step: StepKernel, last_shared: str) -> None:
        from numba import cuda

        super().__init__(dtype, size, step)
        assert dtype.fields
        field_dtype, field_offset, *_ = dtype.fields[last_shared]
        self._headers = self._record_bytes[:, : field_offset + field_dtype.itemsize]
        self._cleared_indices: set[int] = set()
        self._device_records = cuda.to_device(self.records)
        self._device_record_bytes = self._device_records.view(np.uint8).reshape(self._record_bytes.shape)
        self._device_headers = cuda.device_array(self._headers.shape, np.uint8)
        block_count = (size + CUDA_THREADS_PER_BLOCK - 1) // CUDA_THREADS_PER_BLOCK
        self._launch_kernel = cuda.jit(cuda_entry(step))[block_count, CUDA_THREADS_PER_BLOCK]

    def step(self) -> None:
        """Upload the cleared records and all headers, run the kernel, and download the headers."""
        while self._cleared_indices:
            index = self._cleared_indices.pop()
            self._device_record_bytes[index].copy_to_device(self._record_bytes[index])
        self._device_headers.copy_to_device(np.ascontiguousarray(self._headers))
        self._launch_kernel(self._device_records, self._device_record_bytes, self._device_headers)
        self._headers[:] = self._device_headers.copy_to_host()

    def clear(self, index: int) -> Any:  # noqa: ANN401
        """Set the record at `index` to zero, schedule its upload, and return it."""
        self._cleared_indices.add(index)
        return super().clear(index)


def cuda_entry(step: StepKernel) -> Callable[[Array, Array, Array], None]:
    """Return the source function of a CUDA kernel that runs `step` on each record in a thread of its own.

    The kernel's arguments are the records, a 2D byte view of them, and a 2D byte array of headers. It copies each
    header into the start of its record before `step`, and back afterward.
    """
    from numba import cuda

    def step_thread_record(records: Array, record_bytes: Array, headers: Array) -> None:
        index = cuda.grid(1)
        if index < len(records):
            for offset in range(headers.shape[1]):
                record_bytes[index, offset] = headers[index, offset]
            step(records[index])
            for offset in range(headers.shape[1]):
                headers[index, offset] = record_bytes[index, offset]

    return step_thread_record


def _step_all_records(records: Array) -> None:
    for index in numba.prange(len(records)):
        _step_record(records[index])  # noqa: F821


@cache
def _compile_parallel_loop(step: StepKernel) -> Callable[[Array], None]:
    """Return a multithreaded kernel that runs `step` on each record of an array.

    Numba cannot cache a closure over `step`. This makes a copy of `_step_all_records` that has `step` as a global
    instead, and that is cached with the module of `step`.
    """
    loop = FunctionType(_step_all_records.__code__, {"__name__": step.__module__, "numba": numba, "_step_record": step})
    loop.__qualname__ = f"step_all_records.{step.__qualname__}"
    return compile_kernel(loop, parallel=True)
