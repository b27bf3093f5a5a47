import re

import pytest
from support.launch_probe import LaunchError, evaluate_launch_file, get_node_parameters


def evaluate_with_params_file(directory, text, **arguments):
    params_file = directory / "user.yaml"
    params_file.write_text(text)
    return evaluate_launch_file(directory, "sim", params_file=params_file, **arguments)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("- gate", "must map the names of nodes to their ros__parameters"),
        ("navigater: {ros__parameters: {touch: true}}", "did you mean 'navigator'?"),
        ("gate: {driver_timeout_s: 1}", "with ros__parameters under it"),
        ("/**: {ros__parameters: {touch: true}}", "must be a node name without '/'"),
        ("gate: {ros__parameters: {}}\ngate: {ros__parameters: {}}", "line 2: `gate` is given twice"),
        ("gate: " + "[" * 20 + "]" * 20, "is nested more than 16 deep"),
        ("gate: &loop [*loop]", "has more than 300,000 values"),
        ("gate:\n\tx: 1", "user.yaml: line 2"),
    ],
)
def test_params_file_invalid_raises_input_error(tmp_path, text, message):
    with pytest.raises(LaunchError, match=f"InputError: .*{re.escape(message)}"):
        evaluate_with_params_file(tmp_path, text)


def test_params_file_overrides_launch_argument(tmp_path):
    actions = evaluate_with_params_file(tmp_path, "navigator: {ros__parameters: {touch: false}}", touch="true")
    assert get_node_parameters(actions["pepper_container"], "navigator")["touch"] is False


def test_params_file_nested_key_keeps_sibling_defaults(tmp_path):
    actions = evaluate_with_params_file(tmp_path, "planner_server: {ros__parameters: {GridBased: {tolerance: 0.1}}}")
    planner = get_node_parameters(actions["nav2_container"]["components"]["planner_server"])["GridBased"]
    assert planner["tolerance"] == 0.1
    assert planner["plugin"] == "nav2_navfn_planner::NavfnPlanner"


def test_params_file_costmap_section_reaches_namespaced_container(tmp_path):
    text = "global_costmap: {global_costmap: {ros__parameters: {robot_radius: 0.4}}}"
    [tree] = evaluate_with_params_file(tmp_path, text, namespace="pepper1")["nav2_container"]["parameters"]
    assert tree["/pepper1"]["global_costmap"]["global_costmap"]["ros__parameters"]["robot_radius"] == 0.4
