"""Checks of the Docker files that need neither Docker nor Gazebo."""

import re
from pathlib import Path
from xml.etree import ElementTree

import pytest
import yaml

REPOSITORY = Path(__file__).parents[2]
SERVICES = yaml.safe_load((REPOSITORY / "docker/compose.yaml").read_text())["services"]


def test_dockerfile_installs_every_ros_dependency_of_the_launch_files():
    debian_names = re.findall(r"ros-jazzy-([\w-]+)", (REPOSITORY / "docker/Dockerfile").read_text())
    installed = {name.replace("-", "_") for name in debian_names}
    dependencies = {
        element.text
        for package in ("pepper_bringup", "pepper_sim")
        for element in ElementTree.parse(REPOSITORY / package / "package.xml").iter("exec_depend")
    }
    outside_base_image = {name for name in dependencies if re.match("nav2_|gz_|ros_gz_|naoqi_|rviz|slam_", name)}
    assert outside_base_image - installed == {"nav2_msgs", "ros_gz_interfaces"}  # These are transitive dependencies.


def test_compose_only_the_test_service_has_a_network():
    networked_services = {name for name, service in SERVICES.items() if service.get("network_mode") != "none"}
    assert networked_services == {"tests"}


@pytest.mark.parametrize("service_name", ["headless", "desktop"])
def test_compose_simulation_service_launches_gazebo_without_network_or_privileges(service_name):
    service = SERVICES[service_name]
    assert service["command"][:4] == ["ros2", "launch", "pepper_bringup", "gazebo.launch.py"]
    assert (REPOSITORY / "pepper_bringup/launch/gazebo.launch.py").is_file()
    assert service["network_mode"] == "none"
    assert service["cap_drop"] == ["ALL"]
    assert not service.keys() & {"ports", "privileged", "cap_add"}
