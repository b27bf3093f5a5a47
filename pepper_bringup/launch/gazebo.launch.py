"""pepper-nav and Nav2 on a scenario, with Gazebo in the robot's place."""

from launch import Action, LaunchDescription
from pepper_bringup.arguments import GAZEBO, Values
from pepper_bringup.description import describe
from pepper_bringup.gazebo import gazebo
from pepper_bringup.site import Site

from pepper_bringup import nav2, processes


def build(values: Values) -> list[Action]:
    site = Site(values, simulated=True)
    return [gazebo(site), processes.refereed_simulator(site, "gazebo_driver"), *nav2.navigation(site)]


def generate_launch_description() -> LaunchDescription:
    return describe(__file__, GAZEBO, build)
