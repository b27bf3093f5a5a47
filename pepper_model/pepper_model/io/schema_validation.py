"""Validation of user input against pydantic models, with error messages in terms of the YAML file."""

import difflib
from collections.abc import Iterator
from pathlib import Path
from typing import TypeVar

from pydantic import BaseModel, ValidationError
from pydantic_core import ErrorDetails

from pepper_model.errors import InputError
from pepper_model.io.yaml_loader import load_yaml_as_text

MAX_REPORTED_ERRORS = 8
_MAX_QUOTED_LENGTH = 40  # Characters of an invalid value that a message repeats.

Model = TypeVar("Model", bound=BaseModel)


def read_yaml(path: Path, model: type[Model]) -> Model:
    """Load a YAML file and validate it against the pydantic class `model`."""
    return validate_content(load_yaml_as_text(path), model, str(path))


def validate_content(content: object, model: type[Model], source: str) -> Model:
    """Validate parsed content against the pydantic class `model`.

    Args:
        content: The parsed document.
        model: The schema.
        source: The file name or option that each line of an error message starts with.

    Raises:
        InputError: With one line for each of the first `MAX_REPORTED_ERRORS` invalid fields.
    """
    try:
        return model.model_validate(content)
    except ValidationError as error:
        lines = [f"{source}: {_format_error(details, model)}" for details in error.errors()[:MAX_REPORTED_ERRORS]]
        raise InputError("\n".join(lines)) from None


def _format_error(error: ErrorDetails, model: type[BaseModel]) -> str:
    """Format one validation error as `path.to[0].field: problem`."""
    field_path = "".join(f"[{part}]" if isinstance(part, int) else f".{part}" for part in error["loc"]).lstrip(".")
    problem = _describe_problem(error, model)
    return f"{field_path}: {problem}" if field_path else problem


def _describe_problem(error: ErrorDetails, model: type[BaseModel]) -> str:
    """Describe a validation error in terms of YAML instead of Python."""
    match error["type"]:
        case "extra_forbidden":
            unknown_key = error["loc"][-1]
            known_keys = sorted(set(_iter_schema_keys(model)) - {unknown_key})
            suggestions = difflib.get_close_matches(str(unknown_key).lower(), known_keys, 1)
            return f"unknown key; did you mean `{suggestions[0]}`?" if suggestions else "unknown key; remove it"
        case "missing":
            return "is missing; add it"
        case "model_type" | "model_attributes_type":
            return "should be a set of `key: value` entries"
        case "union_tag_not_found":
            return "has no `type`; add one"
        case _ if error["input"] is None:
            return "is empty; give a value, or remove the key"
        case "value_error":
            return str(error["ctx"]["error"])
        case _:
            expectation = error["msg"].removeprefix("Input ").replace("Tuple", "list").replace("tuple", "list")
            if isinstance(error["input"], str):
                return f"{expectation}, not `{error['input'][:_MAX_QUOTED_LENGTH]}`"
            return expectation


def _iter_schema_keys(model: type[BaseModel]) -> Iterator[str]:
    """Yield the keys of `model` and of every model nested in it."""
    schema = model.model_json_schema()
    for definition in (schema, *schema.get("$defs", {}).values()):
        yield from definition.get("properties", {})
