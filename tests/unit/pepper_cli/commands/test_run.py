import csv
import json
import re
import subprocess
import sys

import numpy as np
import pytest
from pepper_sim.scenarios.scene import BUILTIN_SCENARIO_DIRECTORY, DEMO_SCENARIO_PATH
from support.command_line import read_files, run_command

SHORT_SCENARIO = "room: [6, 4]\nrobot: {start: [1, 1, 0], goal: [3, 2]}\n"
MAP_PATH = BUILTIN_SCENARIO_DIRECTORY / "flat.yaml"


@pytest.fixture
def scenario_path(tmp_path):
    path = tmp_path / "short.yaml"
    path.write_text(SHORT_SCENARIO)
    return path


@pytest.fixture
def output_directory(tmp_path):
    return tmp_path / "out"


def read_report(output_directory):
    return (output_directory / "report.html").read_text(encoding="utf-8")


def read_trace_columns(output_directory, *names):
    rows = list(csv.DictReader((output_directory / "trace.csv").read_text().splitlines()))
    return [np.array([float(row[name]) for row in rows]) for name in names]


def test_demo_without_torch_arrives_after_a_touch(tmp_path):
    program = "import sys; sys.modules['torch'] = None; from pepper_cli.main import app; app()"
    subprocess.run([sys.executable, "-c", program, "demo"], cwd=tmp_path, check=True)
    output_directory = tmp_path / "out" / "demo"
    result = json.loads((output_directory / "result.json").read_text())
    assert result["outcome"] == "arrived"
    assert result["touches"][0]["part"] == "hand"

    times_s, x, y = read_trace_columns(output_directory, "t", "x", "y")
    assert np.diff(times_s) == pytest.approx(0.1)
    assert times_s[-1] == pytest.approx(result["time_s"], abs=0.02)
    assert np.hypot(np.diff(x), np.diff(y)).sum() == pytest.approx(result["path_m"], abs=0.02)

    report = read_report(output_directory)
    assert "detections are simulated" in report
    assert all(uri.startswith("data:") for uri in re.findall(r'(?:src|href)="([^"]*)"', report))
    frames = json.loads(re.search(r'application/json">(.*?)</script>', report)[1])["frames"]
    assert any(frame["target"] and frame["depth"] and frame["people"] for frame in frames)


def test_run_output_is_determined_by_the_seed(scenario_path, tmp_path):
    for name, seed in (("a", 1), ("b", 1), ("c", 2)):
        assert run_command("run", scenario_path, "--out", tmp_path / name, "--seed", seed).exit_code == 0
    assert read_files(tmp_path / "a") == read_files(tmp_path / "b")
    assert read_files(tmp_path / "a")["trace.csv"] != read_files(tmp_path / "c")["trace.csv"]


def test_run_map_with_no_report_removes_the_earlier_report(scenario_path, output_directory):
    run_command("run", scenario_path, "--out", output_directory)
    map_arguments = ("--map", MAP_PATH, "--start", 1, 1, -0.5, "--goal", 3, 2)
    assert run_command("run", *map_arguments, "--out", output_directory, "--no-report").exit_code == 0
    assert sorted(read_files(output_directory)) == ["result.json", "trace.csv"]


def test_run_goal_not_reached_exits_with_1(scenario_path, output_directory):
    scenario_path.write_text(SHORT_SCENARIO + "time_limit: 1")
    assert run_command("run", scenario_path, "--out", output_directory).exit_code == 1


def test_run_bad_input_exits_with_2_and_preserves_earlier_results(scenario_path, output_directory, tmp_path):
    run_command("run", scenario_path, "--out", output_directory)
    expected_files = read_files(output_directory)
    for arguments, expected_message in [
        ((tmp_path / "missing.yaml",), "missing.yaml: cannot be read"),
        ((), "either a scenario file"),
        ((scenario_path, "--drive-model", scenario_path), "not a readable ONNX model"),
        (("--map", MAP_PATH, "--start", 4.05, 1, 0, "--goal", 3, 2), "inside a wall"),
    ]:
        result = run_command("run", *arguments, "--out", output_directory)
        assert result.exit_code == 2
        assert expected_message in result.stderr
    assert read_files(output_directory) == expected_files


def test_run_output_directory_is_a_file_exits_with_2(scenario_path):
    assert run_command("run", scenario_path, "--out", scenario_path).exit_code == 2


def test_run_markup_in_the_file_name_is_escaped_in_the_report(scenario_path, output_directory, tmp_path):
    run_command("run", scenario_path.rename(tmp_path / "<b>&co.yaml"), "--out", output_directory)
    assert "<h1>&lt;b&gt;&amp;co: arrived" in read_report(output_directory)


def test_run_unfreeze_file_sets_the_speech(output_directory, tmp_path):
    path = tmp_path / "unfreeze.yaml"
    path.write_text("language: french\nthanks_text: <b>Merci, 谢谢</b>\n", encoding="utf-8")
    result = run_command("run", DEMO_SCENARIO_PATH, "--ladder", path, "--camera", "d435", "--out", output_directory)
    assert result.exit_code == 0
    assert "puis-je passer" in read_report(output_directory)
    assert "<b>Merci" not in read_report(output_directory)


@pytest.mark.parametrize(
    ("flag", "text", "expected_message"),
    [
        ("--ladder", "language: Klingon", "choose from English"),
        ("--ladder", "max_touches: 3", "max_touches"),
        ("--ladder", "wait: 1", "`wait_s`"),
        ("--config", "base_sheild: {}", "did you mean `base_shield`"),
        ("--config", "touch_eligibility: {min_adult_height_m: 1.0}", "touch_eligibility.min_adult_height_m"),
    ],
)
def test_run_invalid_parameter_file_exits_with_2(output_directory, tmp_path, flag, text, expected_message):
    (tmp_path / "parameters.yaml").write_text(text)
    result = run_command("run", DEMO_SCENARIO_PATH, flag, tmp_path / "parameters.yaml", "--out", output_directory)
    assert result.exit_code == 2
    assert expected_message in result.stderr


def test_run_config_file_reaches_the_stack(scenario_path, tmp_path):
    (tmp_path / "config.yaml").write_text("gaze: {sweep_period_s: 1.5}")
    run_command("run", scenario_path, "--out", tmp_path / "default", "--no-report")
    arguments = ("--config", tmp_path / "config.yaml", "--out", tmp_path / "configured", "--no-report")
    assert run_command("run", scenario_path, *arguments).exit_code == 0
    assert read_files(tmp_path / "configured")["trace.csv"] != read_files(tmp_path / "default")["trace.csv"]


@pytest.mark.parametrize(
    ("scene_contents", "expected_text"),
    [
        ("recorded_people: {file: tracks.txt}", "a person walked into the base"),
        ("obstacles: [{type: box, pose: [5, 2, 0], size: [0.2, 4], height: 0.02}]", "the base collided"),
    ],
)
def test_run_base_contact_is_in_the_summary_and_the_report(
    scenario_path, output_directory, scene_contents, expected_text
):
    rows = [f"{10 * step} 1 {1.0 + 0.5 * step} 0 2 0 0 0" for step in range(20)]
    scenario_path.with_name("tracks.txt").write_text("\n".join(rows))
    scenario_path.write_text(f"room: [12, 4]\nrobot: {{start: [4, 2, 0], goal: [9, 2]}}\n{scene_contents}")
    summary = run_command("run", scenario_path, "--out", output_directory).stdout
    for text in (summary, read_report(output_directory)):
        assert expected_text in text
        assert "touched nothing" not in text
