"""The arguments that each launch file declares."""

from typing import NamedTuple

BOOLEAN_CHOICES = ("true", "false")
# The password is not a launch argument, because a command line is visible in the process list.
PASSWORD_VARIABLE = "NAO_PASSWORD"


class LaunchArgument(NamedTuple):
    """The declaration of one launch argument. Empty `choices` allows any value."""

    default: str
    description: str
    choices: tuple[str, ...] = ()


_COMMON_ARGUMENTS = {
    "namespace": LaunchArgument("", "Namespace of every node and topic, including `/tf`"),
    "camera": LaunchArgument(
        "stock",
        "Depth camera: either stock head, a RealSense D435, or a D435 with its color stream",
        ("stock", "d435", "d435_rgbd"),
    ),
    "params_file": LaunchArgument("", "YAML file that overrides the default parameters of pepper-nav and Nav2 nodes"),
    "rviz": LaunchArgument("false", "Start RViz", BOOLEAN_CHOICES),
}
_NAVIGATION_ARGUMENTS = {
    "mode": LaunchArgument(
        "navigate",
        "Navigate with Nav2, wander without a map or Nav2, or provide only the recovery to an external Nav2",
        ("navigate", "wander", "recovery"),
    ),
    "controller": LaunchArgument("drive", "Path controller: the drive policy or Nav2's MPPI", ("drive", "mppi")),
    "language": LaunchArgument("", "NAOqi name of the language of the phrases and the voice; empty keeps the voice"),
    "map": LaunchArgument("", "map_server YAML file"),
    "keep_out": LaunchArgument("", "YAML file of a Nav2 keep-out mask, for glass and stairs"),
    "drive_model": LaunchArgument("", "ONNX file that replaces the default drive policy"),
    "reach_model": LaunchArgument("", "ONNX file that replaces the default reach policy"),
    "wander_model": LaunchArgument("", "ONNX file that replaces the default wander policy"),
    "recovery": LaunchArgument(
        "unfreeze", "Behavior trees: those with the Unfreeze recovery, or Nav2's defaults", ("unfreeze", "stock")
    ),
}
_ROBOT_ARGUMENTS = {
    "nao_ip": LaunchArgument("", "IP address or host name of the robot"),
    "nao_port": LaunchArgument("9559", "NAOqi port; with a password, 9559 is replaced by the TLS port 9503"),
    "user": LaunchArgument("nao", f"NAOqi user for the password in the environment variable `{PASSWORD_VARIABLE}`"),
    "driver": LaunchArgument("true", "Start naoqi_driver2; set `false` if it is already running", BOOLEAN_CHOICES),
    "prepare": LaunchArgument("true", "Disable Autonomous Life, wake the robot and stand it up", BOOLEAN_CHOICES),
    "dead_man": LaunchArgument(
        "required",
        "Whether to require the dead-man script, which stops the robot if the connection fails",
        ("required", "declined"),
    ),
}
_SCENARIO_ARGUMENTS = {
    "scenario": LaunchArgument("", "Scenario file or name of a built-in scenario; empty selects the demo scenario"),
    "seed": LaunchArgument("0", "Random seed of the sensor noise and the pedestrians"),
}
_CONDITIONS_ARGUMENT = LaunchArgument("nominal", "Simulated network conditions", ("nominal", "wifi"))
_TOUCH_ARGUMENT = LaunchArgument("false", "Allow touching the hand of a person who blocks the path", BOOLEAN_CHOICES)
_DETECTOR_ARGUMENT = LaunchArgument("", "ONNX file that replaces the default hand detector")
_EPISODE_ARGUMENTS = {
    "touch": _TOUCH_ARGUMENT._replace(default="true"),
    "localisation": LaunchArgument(
        "amcl",
        "Nav2's AMCL, or the true pose with an error of about 5 cm and 2 degrees, for maps with few features",
        ("amcl", "simulated"),
    ),
    "send_goal": LaunchArgument(
        "true", "Send the scenario's goal; set `false` to send goals yourself", BOOLEAN_CHOICES
    ),
    "out": LaunchArgument("", "Write `result.json`, `trace.csv` and `report.html` to this directory, then exit"),
}

PEPPER_ARGUMENTS = {
    **_COMMON_ARGUMENTS,
    **_NAVIGATION_ARGUMENTS,
    **_ROBOT_ARGUMENTS,
    "touch": _TOUCH_ARGUMENT,
    "detector": _DETECTOR_ARGUMENT,
}
SIM_ARGUMENTS = {
    **_COMMON_ARGUMENTS,
    **_NAVIGATION_ARGUMENTS,
    **_SCENARIO_ARGUMENTS,
    "conditions": _CONDITIONS_ARGUMENT,
    **_EPISODE_ARGUMENTS,
}
GAZEBO_ARGUMENTS = {
    **_COMMON_ARGUMENTS,
    **_NAVIGATION_ARGUMENTS,
    **_SCENARIO_ARGUMENTS,
    **_EPISODE_ARGUMENTS,
    "detector": _DETECTOR_ARGUMENT,
    "gui": LaunchArgument("false", "Start the Gazebo GUI", BOOLEAN_CHOICES),
}
MAPPING_ARGUMENTS = {
    **_COMMON_ARGUMENTS,
    **_ROBOT_ARGUMENTS,
    "scenario": LaunchArgument("", "Scenario to map in the simulator; empty uses the robot"),
    "seed": _SCENARIO_ARGUMENTS["seed"],
    "conditions": _CONDITIONS_ARGUMENT,
    "wander": LaunchArgument("false", "Explore autonomously instead of by teleoperation", BOOLEAN_CHOICES),
}
