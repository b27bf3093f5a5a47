import re

import pytest
from pepper_bringup.argument_values import ArgumentValues
from support.launch_probe import LaunchError, evaluate_launch_file


@pytest.mark.parametrize(
    ("launch_name", "arguments", "message"),
    [
        ("pepper", {"nao_pi": "127.0.0.1"}, "there is no launch argument 'nao_pi'; did you mean 'nao_ip'?"),
        ("sim", {"xyz": "1"}, "there is no launch argument 'xyz'; choose from namespace, camera"),
        ("pepper", {"password": "s3cret"}, "put it in the variable NAO_PASSWORD"),
        ("pepper", {"dead_man": "false"}, "dead_man: is 'false', but must be required or declined"),
        ("pepper", {"nao_ip": "127.0.0.1"}, "map: is empty"),
        ("pepper", {"mode": "wander"}, "nao_ip: is empty"),
        ("sim", {"seed": "-1"}, "seed: is '-1', but must be a non-negative integer"),
        ("sim", {"scenario": "missing.yaml"}, "scenario: missing.yaml is not a file"),
        ("sim", {"drive_model": "missing.onnx"}, "drive_model: missing.onnx is not a file"),
        ("sim", {"mode": "wander", "keep_out": __file__}, "keep_out: needs mode:=navigate, but mode is 'wander'"),
        ("gazebo", {}, "`gz` is not on the PATH"),
    ],
)
def test_launch_file_invalid_argument_raises_input_error(tmp_path, launch_name, arguments, message):
    with pytest.raises(LaunchError, match=f"InputError: .*{re.escape(message)}"):
        evaluate_launch_file(tmp_path, launch_name, **arguments)


def test_launch_file_choice_in_upper_case_is_accepted(tmp_path):
    assert "rviz" in evaluate_launch_file(tmp_path, "sim", rviz="True")


def test_resolve_scenario_bare_name_selects_builtin(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    assert ArgumentValues(scenario="party").resolve_scenario() == "party"


def test_resolve_scenario_existing_file_takes_precedence_over_builtin(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "party").touch()
    assert ArgumentValues(scenario="party").resolve_scenario() == str(tmp_path / "party")
