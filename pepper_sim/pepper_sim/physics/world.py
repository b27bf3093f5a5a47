"""One time step of a world, which consists of a `WorldState`, its solids (those of people last) and its people."""

from pepper_model.geometry.se2 import Twist, get_pose
from pepper_model.jit.kernel import kernel
from pepper_model.jit.record import Array, Record
from pepper_model.robot.base import PERIOD_S

from pepper_sim.people.motion import People, step_person
from pepper_sim.physics.base_collisions import CollisionState, check_collisions
from pepper_sim.physics.primitives import Solids
from pepper_sim.physics.rng import sample_uniform
from pepper_sim.physics.robot import RobotState, step_robot
from pepper_sim.sensors.range_sensors import RangeSensorState


class WorldState(Record):
    """The part of a world whose size does not depend on the scene."""

    time_s: float
    next_depth_time_s: float
    robot: RobotState
    collision_state: CollisionState
    range_sensors: RangeSensorState


@kernel
def step_world(world: WorldState, solids: Solids, people: People, twist: Twist, joint_targets: Array) -> None:
    """Send a command to the robot, and advance `world`, `solids` and `people` by one control period."""
    step_robot(world.robot, twist, joint_targets)
    step_environment(world, solids, people)


@kernel
def step_environment(world: WorldState, solids: Solids, people: People) -> None:
    """Complete a control period in which the robot has moved: set the time, move the people and check collisions."""
    world.time_s = world.robot.step_count * PERIOD_S
    for person_index in range(len(people)):
        step_person(people, person_index, solids, get_pose(world.robot.pose), world.time_s)
    check_collisions(world.collision_state, world.robot, solids, people, world.time_s)


@kernel
def sample_message_delivery(world: WorldState) -> bool:
    """Return True if one sensor message is delivered, and False if it is lost. Advances the random state."""
    return sample_uniform(world.robot.rng_state) >= world.robot.parameters.message_loss_probability


@kernel
def poll_depth_frame(world: WorldState) -> bool:
    """Return whether a depth frame arrives in this step. If one is due, schedule the next."""
    if world.time_s < world.next_depth_time_s - 1e-9:
        return False
    world.next_depth_time_s += world.robot.parameters.depth_period_s
    return sample_message_delivery(world)
