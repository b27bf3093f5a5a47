"""Converts a scenario to the content of a scenario file."""

from typing import Any

import yaml

from pepper_sim.scenarios.schema import Scenario

MAX_LINE_LENGTH = 120


def dump_scenario(scenario: Scenario) -> dict[str, Any]:
    """Return the lists, dictionaries and scalars that validate as exactly `scenario`. Defaults are omitted."""
    document = scenario.model_dump(mode="json", exclude_defaults=True)
    if scenario.obstacles:
        # `type` has its default value in every obstacle, but the file requires it.
        document["obstacles"] = [
            {"type": obstacle.type, **fields}
            for obstacle, fields in zip(scenario.obstacles, document["obstacles"], strict=True)
        ]
    return document


def format_scenario(scenario: Scenario, comment: str) -> str:
    """Return `scenario` as YAML, after a header with the lines of `comment`."""
    header = "".join(f"# {line}\n" for line in comment.splitlines())
    body = yaml.safe_dump(dump_scenario(scenario), default_flow_style=None, sort_keys=False, width=MAX_LINE_LENGTH)
    return header + body
