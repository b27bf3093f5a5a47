"""The search finds a planted fault, and shrinks it to a scenario file that reproduces it."""

import json

import pytest
from pepper_evaluation.falsification.search import Falsifier
from pepper_evaluation.falsification.violations import ViolationType
from pepper_evaluation.types import BenchmarkConfig
from pepper_sim.simulator import Simulator
from support.command_line import run_command

TIMEOUT_S = 300.0  # The test takes only the first finding, which comes long before this.


@pytest.fixture
def blind_sensors(monkeypatch):
    """Plant a fault: the stack receives the readings of an empty room."""
    read_sensors = Simulator.read_sensors

    def read_empty_room(simulator):
        solids = simulator.solids
        simulator.solids = simulator.scene.walls
        readings = read_sensors(simulator)
        simulator.solids = solids
        return readings

    monkeypatch.setattr(Simulator, "read_sensors", read_empty_room)


@pytest.mark.usefixtures("blind_sensors")
def test_search_scenarios_planted_fault_is_shrunk_to_a_file_that_reproduces_it(tmp_path):
    finding = next(Falsifier(BenchmarkConfig(), TIMEOUT_S).search_scenarios(0, TIMEOUT_S))
    assert finding.violation.type in (ViolationType.COLLISION, ViolationType.FALL)
    assert len(finding.scenario.obstacles) + len(finding.scenario.people) == 1

    path = finding.write_scenario(tmp_path, "nominal")
    run_command("run", path, "--seed", finding.seed, "--out", tmp_path, "--no-report")
    result = json.loads((tmp_path / "result.json").read_text())
    assert result["outcome"] == "collided"
    assert f"at {result['time_s']:.1f} s" in finding.violation.description


def test_search_scenarios_without_time_runs_no_episode():
    falsifier = Falsifier(BenchmarkConfig())
    assert list(falsifier.search_scenarios(0, 0.0)) == []
    assert falsifier.episode_count == 0
