import pytest
from support.launch_probe import evaluate_launch_file, get_node_parameters


def get_components(directory, **arguments):
    return evaluate_launch_file(directory, "sim", **arguments)["nav2_container"]["components"]


@pytest.mark.parametrize("server_name", ["controller_server", "behavior_server"])
def test_nav2_server_in_namespace_sends_velocity_to_gate(tmp_path, server_name):
    remappings = get_components(tmp_path, controller="mppi", namespace="pepper1")[server_name]["remappings"]
    assert remappings[0] == ["cmd_vel", "cmd_vel_gate"]


@pytest.mark.parametrize(("controller", "expected_count"), [("drive", 1), ("mppi", 0)])
def test_behavior_trees_downsample_path_only_for_drive_policy(tmp_path, controller, expected_count):
    trees = get_components(tmp_path, controller=controller)["bt_navigator"]["trees"]
    assert [tree.count("<ThinPath") for tree in trees] == [expected_count, expected_count]


def test_bt_navigator_stock_recovery_keeps_nav2_trees(tmp_path):
    assert get_components(tmp_path, recovery="stock")["bt_navigator"]["trees"] == []


def test_localization_manager_activates_map_servers_before_amcl(tmp_path):
    manager = get_components(tmp_path, map=__file__, keep_out=__file__)["lifecycle_manager_localization"]
    assert get_node_parameters(manager)["node_names"] == ["map_server", "mask_server", "mask_info", "amcl"]


def test_localization_manager_without_servers_is_omitted(tmp_path):
    assert "lifecycle_manager_localization" not in get_components(tmp_path, localisation="simulated")


def test_keep_out_layer_precedes_inflation(tmp_path):
    [tree] = evaluate_launch_file(tmp_path, "sim", keep_out=__file__)["nav2_container"]["parameters"]
    plugins = tree["global_costmap"]["global_costmap"]["ros__parameters"]["plugins"]
    assert plugins.index("keepout_layer") < plugins.index("inflation_layer")
