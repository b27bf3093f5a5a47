"""Nav2's parameter file must repeat the figures of `pepper_model` exactly."""

import pytest
import yaml
from pepper_localmap.static_map import KEEP_OUT_RANGE_M
from pepper_model.robot import base


@pytest.fixture(scope="module")
def parameters(pytestconfig):
    return yaml.safe_load((pytestconfig.rootpath / "pepper_bringup/config/nav2.yaml").read_text())


@pytest.mark.parametrize(
    ("name", "expected"),
    [
        ("vx_max", base.MAX_FORWARD_SPEED_MPS),
        ("vy_max", base.MAX_LATERAL_SPEED_MPS),
        ("wz_max", base.MAX_ANGULAR_SPEED_RADPS),
        ("ax_max", base.MAX_ACCELERATION_MPS2),
        ("ax_min", -base.MAX_ACCELERATION_MPS2),
        ("ay_max", base.MAX_ACCELERATION_MPS2),
        ("ay_min", -base.MAX_ACCELERATION_MPS2),
        ("az_max", base.MAX_ANGULAR_ACCELERATION_RADPS2),
    ],
)
def test_nav2_controller_limit_equals_model(parameters, name, expected):
    assert parameters["controller_server"]["ros__parameters"]["FollowPath"][name] == expected


def test_nav2_behavior_server_limits_equal_model(parameters):
    behavior_server = parameters["behavior_server"]["ros__parameters"]
    assert behavior_server["rotational_acc_lim"] == base.MAX_ANGULAR_ACCELERATION_RADPS2
    assert behavior_server["max_rotational_vel"] == base.MAX_ANGULAR_SPEED_RADPS


@pytest.mark.parametrize("name", ["local_costmap", "global_costmap"])
def test_nav2_costmap_footprint_equals_model(parameters, name):
    costmap = parameters[name][name]["ros__parameters"]
    assert costmap["robot_radius"] == base.BASE_RADIUS_M
    assert costmap["robot_base_frame"] == "base_footprint"


def test_nav2_obstacle_layer_marks_beyond_what_it_clears(parameters):
    layer = parameters["global_costmap"]["global_costmap"]["ros__parameters"]["obstacle_layer"]
    assert layer["points"]["obstacle_max_range"] == KEEP_OUT_RANGE_M
    assert layer["wipe"]["raytrace_max_range"] < KEEP_OUT_RANGE_M
