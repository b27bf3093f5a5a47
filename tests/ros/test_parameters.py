"""Declaration and validation of the nodes' ROS parameters."""

import subprocess

import pytest
import rclpy
from harness import create_overrides, get_executable_path
from pepper_model.errors import InputError
from pepper_runtime.config import StackConfig
from pepper_runtime.nodes.common.parameters import declare_parameters, list_parameter_fields
from pepper_runtime.nodes.local_map_node import LocalMapParameters
from pepper_runtime.nodes.navigator_node import NavigatorParameters


def declare_on_new_node(model, overrides):
    """Return the node and its validated parameters."""
    node = rclpy.create_node("configured", parameter_overrides=create_overrides(**overrides))
    return node, declare_parameters(node, model)


@pytest.mark.parametrize(
    ("executable", "assignment", "expected_message"),
    [
        ("gate", "driver_timeout_s:=60", "driver_timeout_s is 60"),
        ("gate", "driver_timeout:=0.2", "did you mean 'driver_timeout_s'"),
        ("navigator", "sensor_health.sensor_timeout_s:=60", "sensor_health.sensor_timeout_s is 60"),
    ],
)
def test_executable_invalid_parameter_exits_and_names_it(executable, assignment, expected_message):
    command = [get_executable_path("pepper_runtime", executable), "--ros-args", "-p", assignment]
    completed = subprocess.run(command, capture_output=True, text=True, timeout=120)
    assert completed.returncode == 2
    assert expected_message in completed.stderr
    assert "Traceback" not in completed.stderr


def test_navigator_parameters_defaults_equal_stack_config():
    _, parameters = declare_on_new_node(NavigatorParameters, {})
    assert parameters.to_stack_options().config == StackConfig()


def test_navigator_parameters_declare_every_stack_field_with_description_and_bounds():
    node, _ = declare_on_new_node(NavigatorParameters, {})
    for section_name, section in StackConfig():
        for key, value in section:
            name = key if section_name == "unfreeze" else f"{section_name}.{key}"
            descriptor = node.describe_parameter(name)
            assert descriptor.description, name
            assert descriptor.read_only, name
            if isinstance(value, int | float) and not isinstance(value, bool):
                assert descriptor.additional_constraints, name


def test_declare_parameters_sets_sections_flat_keys_and_aliases():
    overrides = {"sensor_health.sensor_timeout_s": 0.5, "wait_s": 2, "touch": True, "patience_s": 7.0}
    _, parameters = declare_on_new_node(NavigatorParameters, overrides)
    assert parameters.stack.sensor_health.sensor_timeout_s == 0.5
    assert parameters.stack.unfreeze.wait_s == 2.0
    assert parameters.touch
    assert parameters.hold_timeout_s == 7.0


@pytest.mark.parametrize(
    ("overrides", "expected_message"),
    [
        ({"sensor_health.sensor_timeout_s": "soon"}, "parameter sensor_health.sensor_timeout_s is 'soon'"),
        ({"sensor_health.timeout": 0.5}, "did you mean 'sensor_health."),
        ({"sensor_helth.sensor_timeout_s": 0.5}, "did you mean 'sensor_health.sensor_timeout_s'"),
        ({"unfreeze.wait_s": 2.0}, "did you mean 'wait_s'"),
        ({"wait_s": -1.0}, "parameter wait_s is -1.0"),
        ({"patience_s": -1.0}, "parameter patience_s is -1.0"),
        ({"language": "klingon"}, "klingon"),
    ],
)
def test_declare_parameters_invalid_override_is_named(overrides, expected_message):
    with pytest.raises(InputError, match=expected_message):
        declare_on_new_node(NavigatorParameters, overrides)


def test_local_map_parameters_accept_all_navigator_parameters_from_wildcard():
    overrides = {name: field.default for name, field in list_parameter_fields(NavigatorParameters).items()}
    _, parameters = declare_on_new_node(LocalMapParameters, overrides)
    assert parameters == LocalMapParameters()


@pytest.mark.parametrize("supervisor", ["navigator", "local_map"])
def test_section_parameter_changes_speed_limit(create_harness, supervisor):
    """At 10 Hz, depth is slow only for a node that requires a shorter interval than the default."""
    harness = create_harness()
    harness.spawn_node(supervisor, **{"speed_limits.full_speed_depth_interval_s": 0.05})
    harness.spawn_node("gate")
    harness.wait_until(lambda: "depth is slow" in harness.diagnostics[supervisor][1], 300)
