"""Hypothesis's targeted search over scenarios, in rounds, until a time budget is spent."""

import time
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

import hypothesis
import numpy as np
from pepper_model.io.atomic_write import replace_files
from pepper_sim.scenarios.schema import Scenario
from pepper_sim.scenarios.writer import format_scenario

from pepper_evaluation.falsification.shrinking import shrink_scenario
from pepper_evaluation.falsification.strategies import draw_scenario
from pepper_evaluation.falsification.violations import Violation, assess_scenario
from pepper_evaluation.types import BenchmarkConfig

# The first half of a round is random, and the second half climbs from the scenarios with the highest risks.
EPISODES_PER_ROUND = 200
MAX_ROUND_SEED = 2**31
DEFAULT_SHRINK_TIMEOUT_S = 60.0

_ROUND_SETTINGS = hypothesis.settings(
    max_examples=EPISODES_PER_ROUND,
    phases=(hypothesis.Phase.generate, hypothesis.Phase.target),
    database=None,
    deadline=None,
    derandomize=False,
    report_multiple_bugs=False,
    suppress_health_check=list(hypothesis.HealthCheck),
    verbosity=hypothesis.Verbosity.quiet,
)


@dataclass(frozen=True)
class Finding:
    """A scenario, and the simulator's seed with which it causes `violation`."""

    scenario: Scenario
    seed: int
    violation: Violation

    def write_scenario(self, output_directory: Path, conditions: str) -> Path:
        """Write a scenario file whose header gives the violation and the command that reproduces it."""
        path = output_directory / f"{self.violation.type}-{self.seed}.yaml"
        command = f"pepper-nav run {path.name} --seed {self.seed} --conditions {conditions}"
        comment = f"{self.violation.type}: {self.violation.description}\n{command}"
        replace_files(output_directory, {path.name: format_scenario(self.scenario, comment)})
        return path


class _RoundFinishedError(Exception):
    """Ends a round early. Hypothesis stops at the first exception of a test."""


class Falsifier:
    """Searches for scenarios in which the system that `config` describes violates a requirement.

    Attributes:
        episode_count: The episodes that the search has run, excluding those of shrinking.
    """

    def __init__(self, config: BenchmarkConfig, shrink_timeout_s: float = DEFAULT_SHRINK_TIMEOUT_S) -> None:
        self.episode_count = 0
        self._config = config
        self._shrink_timeout_s = shrink_timeout_s

    def search_scenarios(self, seed: int, duration_s: float) -> Iterator[Finding]:
        """Yield each shrunk finding. The last one may be shrunk after `duration_s` has elapsed.

        Equal seeds give the same sequence of scenarios for the same source code and version of Hypothesis.
        """
        deadline_s = time.monotonic() + duration_s
        rng = np.random.default_rng(seed)
        while time.monotonic() < deadline_s:
            if finding := self._run_round(int(rng.integers(MAX_ROUND_SEED)), deadline_s):
                yield self._shrink_finding(finding)

    def _run_round(self, seed: int, deadline_s: float) -> Finding | None:
        """Return the round's first finding. Every episode uses `seed`, so a risk depends only on the scenario."""
        findings: list[Finding] = []

        @hypothesis.seed(seed)
        @_ROUND_SETTINGS
        @hypothesis.given(draw_scenario())
        def check_scenario(scenario: Scenario) -> None:
            if not findings and time.monotonic() < deadline_s:
                self.episode_count += 1
                assessment = assess_scenario(scenario, seed, self._config)
                for name, risk in assessment.risks.items():
                    hypothesis.target(risk, label=name)
                if assessment.violation is None:
                    return
                findings.append(Finding(scenario, seed, assessment.violation))
            raise _RoundFinishedError

        with suppress(_RoundFinishedError):
            check_scenario()
        return findings[0] if findings else None

    def _shrink_finding(self, finding: Finding) -> Finding:
        """Return a simpler finding with the same type of violation."""
        violations = {finding.scenario: finding.violation}

        def is_failing(scenario: Scenario) -> bool:
            violation = assess_scenario(scenario, finding.seed, self._config).violation
            if violation is None or violation.type is not finding.violation.type:
                return False
            violations[scenario] = violation
            return True

        scenario = shrink_scenario(finding.scenario, is_failing, time.monotonic() + self._shrink_timeout_s)
        return Finding(scenario, finding.seed, violations[scenario])
