"""Declares a pydantic model as a node's ROS parameters: described, validated, and read-only once the node runs.

A field that is itself a model is a group, and its fields are declared as `group.key`. A field's alias, if it has one,
is its ROS name.
"""

from collections.abc import Iterator
from difflib import get_close_matches
from typing import Any, NamedTuple, TypeVar

from pepper_model.config import Config
from pepper_model.errors import InputError
from pydantic import BaseModel, Field, ValidationError
from pydantic.fields import FieldInfo
from rcl_interfaces.msg import ParameterDescriptor
from rclpy.node import Node

from pepper_runtime.nodes.common.polling import list_parameter_overrides

# These groups add no prefix: `stack.base_shield.key` is `base_shield.key`, and `stack.unfreeze.key` is `key`.
UNPREFIXED_GROUPS = frozenset({"stack", "unfreeze"})
MIN_MISSPELLING_SIMILARITY = 0.8  # difflib's ratio
BOUND_OPERATORS = {"ge": ">=", "gt": ">", "le": "<=", "lt": "<"}


class NodeParameters(Config):
    """The parameters that every node has."""

    autostart: bool = Field(default=True, description="Configure and activate without a lifecycle manager")


ParametersT = TypeVar("ParametersT", bound=NodeParameters)


class _Parameter(NamedTuple):
    """One ROS parameter. `path` holds the keys from the root model to its field."""

    path: tuple[str, ...]
    field: FieldInfo


def list_parameter_fields(model: type[BaseModel]) -> dict[str, FieldInfo]:
    """Return the field of each ROS parameter that `model` declares, by the parameter's name."""
    return {_format_name(parameter.path): parameter.field for parameter in _iterate_parameters(model)}


def declare_parameters(node: Node, model: type[ParametersT]) -> ParametersT:
    """Declare every field of `model` on `node`, and return the validated values.

    Raises:
        InputError: If a value is invalid, or the name of a given parameter is a misspelling of a declared one.
    """
    _check_override_names(node, list(list_parameter_fields(model)))
    values: dict[str, Any] = {}
    for path, field in _iterate_parameters(model):
        # Dynamic typing lets `1` stand for `1.0`, and leaves the error message for a wrong type to the model.
        descriptor = ParameterDescriptor(
            description=field.description,
            additional_constraints=_format_bounds(field),
            read_only=True,
            dynamic_typing=True,
        )
        group_values = values
        for group in path[:-1]:
            group_values = group_values.setdefault(group, {})
        group_values[path[-1]] = node.declare_parameter(_format_name(path), field.default, descriptor).value
    try:
        return model.model_validate(values)
    except ValidationError as error:
        raise InputError(f"{node.get_name()}: parameter {_format_validation_error(error)}") from None


def _iterate_parameters(model: type[BaseModel], prefix: tuple[str, ...] = ()) -> Iterator[_Parameter]:
    """Yield the model's scalar fields, and recursively those of its groups."""
    for name, field in model.model_fields.items():
        path = (*prefix, field.alias or name)
        if isinstance(field.annotation, type) and issubclass(field.annotation, BaseModel):
            yield from _iterate_parameters(field.annotation, path)
        else:
            yield _Parameter(path, field)


def _format_name(path: tuple[str | int, ...]) -> str:
    """Join a field's path into its ROS parameter name."""
    groups = [group for group in path[:-1] if group not in UNPREFIXED_GROUPS]
    return ".".join(map(str, [*groups, *path[-1:]]))


def _format_bounds(field: FieldInfo) -> str:
    """Return a field's numeric bounds as text, such as `>= 0.1, <= 1`."""
    return ", ".join(
        f"{operator} {getattr(constraint, attribute):g}"
        for constraint in field.metadata
        for attribute, operator in BOUND_OPERATORS.items()
        if hasattr(constraint, attribute)
    )


def _format_validation_error(error: ValidationError) -> str:
    """Name each invalid parameter with its value. An error about a whole group names only the group."""
    descriptions = []
    for detail in error.errors():
        value_text = "" if isinstance(detail["input"], dict) else f" is {detail['input']!r}"
        descriptions.append(f"{_format_name(detail['loc'])}{value_text}: {detail['msg']}")
    return "; ".join(descriptions)


def _check_override_names(node: Node, declared_names: list[str]) -> None:
    """Reject misspelled parameters, which ROS would ignore.

    Other unknown names are accepted, because a wildcard in a parameter file also passes those of other nodes.
    """
    for name in list_parameter_overrides(node):
        if name in declared_names:
            continue
        intended_name = _find_intended_name(name, declared_names)
        if intended_name is not None:
            raise InputError(f"{node.get_name()}: there is no parameter '{name}'; did you mean '{intended_name}'?")


def _find_intended_name(name: str, declared_names: list[str]) -> str | None:
    """Return the declared name that an undeclared `name` probably stands for, if any."""
    group, _, key = name.rpartition(".")
    if group in UNPREFIXED_GROUPS and key in declared_names:
        return key
    if not group:
        candidates = [declared for declared in declared_names if "." not in declared]
        return next(iter(get_close_matches(name, candidates, 1, MIN_MISSPELLING_SIMILARITY)), None)
    # Within one of this node's groups, every unknown key is an error.
    declared_groups = {declared.rpartition(".")[0] for declared in declared_names}
    similar_groups = get_close_matches(group, declared_groups, 1, MIN_MISSPELLING_SIMILARITY)
    candidates = [declared for declared in declared_names if declared.rpartition(".")[0] in similar_groups]
    return next(iter(get_close_matches(name, candidates, 1, 0.0)), None)
