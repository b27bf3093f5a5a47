"""Loading of YAML files that users write. Every failure is raised as an `InputError`.

Launch files import this module outside the virtual environment, so it may use only the standard library and PyYAML.
"""

import math
from collections.abc import Hashable
from pathlib import Path
from typing import Any

import yaml

from pepper_model.errors import InputError, create_read_error

MAX_YAML_BYTES = 1_000_000
MAX_NESTING_DEPTH = 16
MAX_VALUE_COUNT = 300_000


class _UniqueKeyLoader(yaml.CSafeLoader):
    """Rejects a duplicate key, which would otherwise overwrite the first value silently."""

    def construct_mapping(self, node: yaml.MappingNode, deep: bool = False) -> dict[Hashable, Any]:
        """Build a mapping as PyYAML does, after checking that its scalar keys are unique."""
        keys = set()
        for key, _ in node.value:
            if isinstance(key, yaml.ScalarNode):
                if key.value in keys:
                    raise yaml.MarkedYAMLError(problem=f"`{key.value}` is given twice", problem_mark=key.start_mark)
                keys.add(key.value)
        return super().construct_mapping(node, deep)


class _TextLoader(_UniqueKeyLoader):
    """Keeps scalars as strings, for a schema to convert. YAML 1.1 would read `010` as 8 and `1:30` as 90."""


for _tag in ("int", "float", "bool", "timestamp"):
    _TextLoader.add_constructor(f"tag:yaml.org,2002:{_tag}", lambda _, node: node.value)


def read_bytes(path: Path, max_bytes: int) -> bytes:
    """Return the content of a file. Raise `InputError` if it is unreadable or larger than `max_bytes`."""
    try:
        with path.open("rb") as file:
            content = file.read(max_bytes + 1)
    except (OSError, ValueError) as error:
        raise create_read_error(path, error) from error
    if len(content) > max_bytes:
        raise InputError(f"{path}: is larger than the limit of {max_bytes / 1e6:g} MB; check that it is the right file")
    return content


def load_yaml_as_text(path: Path) -> object:
    """Load a YAML file, and keep its numbers, booleans and timestamps as strings."""
    return _parse_file(path, _TextLoader)


def load_yaml(path: Path) -> object:
    """Load a YAML file with the implicit scalar types of YAML 1.1."""
    return _parse_file(path, _UniqueKeyLoader)


def _parse_file(path: Path, loader: type[_UniqueKeyLoader]) -> object:
    content = read_bytes(path, MAX_YAML_BYTES)
    try:
        _check_expanded_size(content, path)
        return yaml.load(content, loader)
    except yaml.MarkedYAMLError as error:
        location = f"line {error.problem_mark.line + 1}: " if error.problem_mark else ""
        remedy = "correct the YAML there or on the line before, using plain spaces, not tabs or non-breaking ones"
        raise InputError(f"{path}: {location}{error.problem}; {remedy}") from error
    except yaml.YAMLError as error:
        raise InputError(f"{path}: {str(error).splitlines()[0]}; save it as plain YAML in UTF-8") from error


def _check_expanded_size(content: bytes, path: Path) -> None:
    """Check the nesting depth and the value count on the event stream, before any object is constructed.

    An alias counts as all values of its anchor, and an alias inside its own anchor as infinitely many.
    """
    value_count = 0.0
    open_collections: list[tuple[str | None, float]] = []  # The anchor of each, and the value count at its start.
    anchor_sizes: dict[str | None, float] = {}
    for event in yaml.parse(content, _UniqueKeyLoader):
        match event:
            case yaml.AliasEvent():
                value_count += anchor_sizes.get(event.anchor, 1)
            case yaml.ScalarEvent():
                value_count += 1
            case yaml.CollectionStartEvent():
                open_collections.append((event.anchor, value_count))
                value_count += 1
                anchor_sizes[event.anchor] = math.inf
            case yaml.CollectionEndEvent():
                anchor, start_count = open_collections.pop()
                anchor_sizes[anchor] = value_count - start_count
        if len(open_collections) > MAX_NESTING_DEPTH:
            raise InputError(f"{path}: is nested more than {MAX_NESTING_DEPTH} deep; check its brackets")
        if value_count > MAX_VALUE_COUNT:
            raise InputError(
                f"{path}: has more than {MAX_VALUE_COUNT:,} values, with its aliases written out; shorten it"
            )
