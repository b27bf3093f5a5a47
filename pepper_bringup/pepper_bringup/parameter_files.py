"""Merges default, launch-derived and user parameters into one ROS parameter file per node."""

from difflib import get_close_matches
from pathlib import Path
from typing import Any

import yaml
from pepper_model.errors import InputError
from pepper_model.io.yaml_loader import load_yaml

from pepper_bringup.environment import PACKAGE_SHARE_DIRECTORY
from pepper_bringup.temporary_files import write_temporary_file

ParameterTree = dict[str, Any]

_PARAMETERS_KEY = "ros__parameters"
_DEFAULT_FILE_NAMES = ("nav2.yaml", "slam_toolbox.yaml")
_KNOWN_NODE_NAMES = (
    "gate",
    "navigator",
    "detector",
    "perception",
    "robot_link",
    "naoqi_driver",
    "amcl",
    "bt_navigator",
    "slam_toolbox",
    "behavior_server",
    "controller_server",
    "planner_server",
    "global_costmap",
    "local_costmap",
)
# An unknown node name with at least this difflib ratio to a known one is a misspelling. Other names are accepted.
_MIN_MISSPELLING_SIMILARITY = 0.88


class QuotedString(str):
    """A string that is always quoted in YAML. PyYAML leaves 0809 and y unquoted, which ROS reads as number and bool."""


class _ParameterDumper(yaml.SafeDumper):
    """A YAML dumper that supports `QuotedString`."""


_ParameterDumper.add_representer(
    QuotedString, lambda dumper, text: dumper.represent_scalar("tag:yaml.org,2002:str", str(text), style='"')
)


class ParameterFileWriter:
    """Writes temporary parameter files.

    In order of increasing precedence, a file holds the defaults in `config/`, the parameters that the caller derives
    from the launch arguments, and the user's `params_file`.
    """

    def __init__(self, namespace: str, use_sim_time: bool, user_file: Path | None) -> None:
        """Load the parameter files. Raise `InputError` if `user_file` is invalid.

        Args:
            namespace: The absolute namespace of all nodes, such as "/" or "/pepper1".
            use_sim_time: The value of that parameter for all nodes.
            user_file: The user's overrides, by plain node name.
        """
        self._namespace = namespace
        self._use_sim_time = use_sim_time
        default_files = [PACKAGE_SHARE_DIRECTORY / "config" / name for name in _DEFAULT_FILE_NAMES]
        self._defaults = _merge_trees(*map(_load_parameter_file, default_files))
        self._user_overrides = _load_parameter_file(user_file) if user_file else {}

    def write_node_file(self, node_name: str, parameters: ParameterTree) -> str:
        """Write the merged parameters of one node, and return the path of the file."""
        merged = _merge_trees(
            self._defaults.get(node_name, {}).get(_PARAMETERS_KEY, {}),
            {"use_sim_time": self._use_sim_time, **parameters},
            self._user_overrides.get(node_name, {}).get(_PARAMETERS_KEY, {}),
        )
        qualified_name = f"{self._namespace.rstrip('/')}/{node_name}"
        return _write_tree({qualified_name: {_PARAMETERS_KEY: merged}})

    def write_costmap_file(self, parameters_by_costmap: dict[str, ParameterTree]) -> str:
        """Write the merged parameters of Nav2's costmaps, and return the path of the file.

        A costmap node is created by its server, so it reads only the parameter files of the whole process.
        """
        sections = {
            name: _merge_trees(
                self._defaults.get(name, {}),
                {name: {_PARAMETERS_KEY: parameters}},
                self._user_overrides.get(name, {}),
            )
            for name, parameters in parameters_by_costmap.items()
        }
        if self._namespace != "/":
            sections = {self._namespace: sections}
        return _write_tree({"/**": {_PARAMETERS_KEY: {"use_sim_time": self._use_sim_time}}, **sections})


def _write_tree(tree: ParameterTree) -> str:
    return write_temporary_file(yaml.dump(tree, Dumper=_ParameterDumper), ".yaml")


def _load_parameter_file(path: Path) -> ParameterTree:
    tree = load_yaml(path)
    if not isinstance(tree, dict):
        raise InputError(f"{path}: must map the names of nodes to their {_PARAMETERS_KEY}")
    for node_name, section in tree.items():
        _validate_section(path, node_name, section)
    return tree


def _validate_section(path: Path, node_name: object, section: object) -> None:
    """Reject a top-level entry that ROS would silently ignore."""
    if node_name not in _KNOWN_NODE_NAMES:
        close_matches = get_close_matches(str(node_name), _KNOWN_NODE_NAMES, n=1, cutoff=_MIN_MISSPELLING_SIMILARITY)
        if close_matches:
            raise InputError(f"{path}: there is no node '{node_name}'; did you mean '{close_matches[0]}'?")
    if isinstance(section, dict):
        section = section.get(node_name, section)  # A costmap is nested in a namespace of the same name.
    has_parameters = isinstance(section, dict) and isinstance(section.get(_PARAMETERS_KEY), dict)
    if "/" in str(node_name) or not has_parameters:
        raise InputError(f"{path}: {node_name}: must be a node name without '/', with {_PARAMETERS_KEY} under it")


def _merge_trees(*trees: ParameterTree) -> ParameterTree:
    """Merge nested dicts recursively. Later trees take precedence."""
    merged: ParameterTree = {}
    for tree in trees:
        for key, value in tree.items():
            if isinstance(value, dict) and isinstance(merged.get(key), dict):
                merged[key] = _merge_trees(merged[key], value)
            else:
                merged[key] = value
    return merged
