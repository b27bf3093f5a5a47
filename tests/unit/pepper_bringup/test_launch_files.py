"""Each launch file loads in a Python that has none of this project's requirements, as Ubuntu's `ros2` is."""

import pytest
from support.launch_probe import evaluate_launch_file

STACK = ["gate", "pepper_container"]


@pytest.mark.parametrize(
    ("launch_name", "arguments", "expected_processes"),
    [
        ("sim", {}, ["naoqi_driver", *STACK, "nav2_container"]),
        ("sim", {"mode": "recovery", "rviz": "true"}, ["naoqi_driver", *STACK, "rviz"]),
        ("gazebo", {}, ["world", "naoqi_driver", *STACK, "nav2_container"]),
        ("pepper", {"nao_ip": "127.0.0.1", "mode": "wander"}, ["robot_link", "naoqi_driver", *STACK]),
        (
            "pepper",
            {"nao_ip": "127.0.0.1", "map": __file__, "driver": "false"},
            ["robot_link", *STACK, "nav2_container"],
        ),
        ("mapping", {"scenario": "doorway"}, ["naoqi_driver", *STACK, "slam_toolbox", "lifecycle_manager_mapping"]),
        (
            "mapping",
            {"nao_ip": "127.0.0.1"},
            ["robot_link", "naoqi_driver", *STACK, "slam_toolbox", "lifecycle_manager_mapping"],
        ),
    ],
)
def test_launch_file_without_requirements_creates_processes(tmp_path, launch_name, arguments, expected_processes):
    (tmp_path / "bin").mkdir()
    (tmp_path / "bin" / "gz").touch(mode=0o755)
    assert list(evaluate_launch_file(tmp_path, launch_name, **arguments)) == expected_processes
