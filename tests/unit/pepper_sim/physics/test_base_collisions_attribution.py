import pytest
from pepper_model.geometry.se2 import Twist
from pepper_model.robot.joints import STAND_POSITIONS_RAD
from pepper_sim.simulator import Simulator
from support.scenes import DRIFT_FREE_PARAMETERS, create_room_scene, hold_command


@pytest.mark.parametrize(
    ("start_x_m", "speed_mps", "has_collided", "walked_into_count"),
    [(0.0, 1.4, False, 1), (2.45, 0.05, True, 0)],
    ids=["person overtakes through the robot", "robot pushes a nearly standing person"],
)
def test_check_collisions_contact_is_attributed_once(tmp_path, start_x_m, speed_mps, has_collided, walked_into_count):
    rows = (f"{10 * step} 1 {start_x_m + 0.4 * speed_mps * step} 0 3 0 0 0" for step in range(30))
    track_path = tmp_path / "obsmat.txt"
    track_path.write_text("\n".join(rows))
    simulator = Simulator(create_room_scene(recorded_people={"file": track_path}), 0, DRIFT_FREE_PARAMETERS)
    hold_command(simulator, STAND_POSITIONS_RAD, 50, Twist(0.3, 0.0, 0.0))
    assert simulator.collision_state.has_collided == has_collided
    assert simulator.collision_state.walked_into_count == walked_into_count
