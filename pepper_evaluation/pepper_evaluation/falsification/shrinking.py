"""Greedy reduction of a scenario that causes a violation.

Hypothesis's own shrinker edits the sequence of random choices, and needs hundreds of episodes. This one edits the
scenario, and tries the largest simplifications first.
"""

import time
from collections.abc import Callable, Iterator
from typing import Any

from pepper_sim.scenarios.schema import Scenario
from pepper_sim.scenarios.writer import dump_scenario
from pydantic import ValidationError

from pepper_evaluation.falsification.plausibility import is_plausible

ENTRY_LIST_KEYS = ("people", "obstacles")
# The keys whose default value is the simplest.
OPTIONAL_KEYS = ("surface", "bottom", "seat", "lying", "hands", "fidget", "aware", "speed")
ROUNDED_DECIMAL_PLACES = 1

Document = dict[str, Any]


def shrink_scenario(scenario: Scenario, is_failing: Callable[[Scenario], bool], deadline_s: float) -> Scenario:
    """Return a simpler plausible scenario for which `is_failing` is still true, or `scenario` if none is found.

    Args:
        scenario: `is_failing` must be true for it.
        is_failing: Runs a candidate. It is called at most once for each.
        deadline_s: The value of `time.monotonic` after which no candidate is started.
    """
    tested_scenarios = {scenario}
    candidates = _generate_candidates(scenario)
    while time.monotonic() < deadline_s and (candidate := next(candidates, None)):
        if candidate in tested_scenarios:
            continue
        tested_scenarios.add(candidate)
        if is_plausible(candidate) and is_failing(candidate):
            scenario = candidate
            candidates = _generate_candidates(scenario)
    return scenario


def _generate_candidates(scenario: Scenario) -> Iterator[Scenario]:
    for document in _simplify_document(dump_scenario(scenario)):
        try:
            yield Scenario.model_validate(document)
        except ValidationError:  # Rounding can produce a size of 0, or a `bottom` that equals `height`.
            continue


def _simplify_document(document: Document) -> Iterator[Document]:
    """Yield copies without one entry, then without one optional key, and then with one entry's numbers rounded."""
    entries = [(key, index, entry) for key in ENTRY_LIST_KEYS for index, entry in enumerate(document.get(key, ()))]
    for list_key, index, _ in entries:
        yield _replace_entry(document, list_key, index, [])
    for list_key, index, entry in entries:
        for key in OPTIONAL_KEYS:
            if key in entry:
                yield _replace_entry(document, list_key, index, [{name: entry[name] for name in entry if name != key}])
    yield document | {"robot": _round_numbers(document["robot"]), "room": _round_numbers(document["room"])}
    for list_key, index, entry in entries:
        yield _replace_entry(document, list_key, index, [_round_numbers(entry)])


def _replace_entry(document: Document, list_key: str, index: int, replacements: list[Document]) -> Document:
    entries = document[list_key]
    return document | {list_key: [*entries[:index], *replacements, *entries[index + 1 :]]}


def _round_numbers(value: object) -> Any:  # noqa: ANN401
    match value:
        case float():
            return round(value, ROUNDED_DECIMAL_PLACES)
        case list():
            return [_round_numbers(element) for element in value]
        case dict():
            return {key: _round_numbers(element) for key, element in value.items()}
    return value
