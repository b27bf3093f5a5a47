"""Files that users stored with an earlier release still open, and new outputs keep every stored key."""

import csv
import json
import shutil
from pathlib import Path

import onnx
import pytest
import torch
from pepper_cli.main import app
from typer.testing import CliRunner

REPOSITORY = Path(__file__).parents[2]
VERSION_1 = REPOSITORY / "tests" / "fixtures" / "version_1"
PPO_POLICIES = ("drive", "reach", "paper-reach")


def run_command(*arguments, allowed_exit_codes=(0,)):
    result = CliRunner().invoke(app, list(map(str, arguments)), catch_exceptions=False)
    assert result.exit_code in allowed_exit_codes, result.output
    return result.stdout


def read_json(path):
    return json.loads(path.read_text())


def read_rows(path):
    return list(csv.DictReader(path.read_text().splitlines()))


def assert_keeps_schema(stored, current):
    assert type(current) is type(stored)
    if isinstance(stored, dict):
        for key, value in stored.items():
            assert_keeps_schema(value, current[key])


def copy_training_run(policy, directory):
    if policy == "wander":
        shutil.unpack_archive(VERSION_1 / "wander.tar.xz", directory, filter="data")
        return directory / "wander"
    return shutil.copytree(VERSION_1 / policy, directory / policy)


def read_weights(model_path):
    return sorted(tensor.raw_data for tensor in onnx.load(model_path).graph.initializer)


def test_version_1_scenario_and_ladder_run_and_results_keep_their_keys(tmp_path):
    run_command("run", VERSION_1 / "scenario.yaml", "--ladder", VERSION_1 / "ladder.yaml", "--out", tmp_path)
    result = read_json(tmp_path / "result.json")
    assert result["outcome"] == "arrived"
    assert_keeps_schema(read_json(VERSION_1 / "run" / "result.json"), result)
    assert_keeps_schema(read_rows(VERSION_1 / "run" / "trace.csv")[0], read_rows(tmp_path / "trace.csv")[0])


def test_version_1_bench_summary_keeps_its_keys():
    summary = json.loads(run_command("bench", "clutter", "--episodes", 1, "--json"))
    assert_keeps_schema(read_json(VERSION_1 / "bench.json"), summary)


def test_version_1_recording_replays_every_message(tmp_path):
    run_command("replay", VERSION_1 / "recording.mcap", "--out", tmp_path)
    stored = read_json(VERSION_1 / "replay" / "result.json")
    current = read_json(tmp_path / "result.json")
    assert stored.keys() <= current.keys()
    for key in ("steps", "topics", "events", "warnings", "recorded_slowed_by_s"):
        assert current[key] == stored[key]
    stored_rows = read_rows(VERSION_1 / "replay" / "trace.csv")
    current_rows = read_rows(tmp_path / "trace.csv")
    assert_keeps_schema(stored_rows[0], current_rows[0])
    for column in ("x", "y", "yaw", "recorded_vx"):
        assert [row[column] for row in current_rows] == [row[column] for row in stored_rows]


def test_version_1_drive_and_reach_models_run_in_the_stack(tmp_path):
    (tmp_path / "scenario.yaml").write_text("room: [6, 4]\nrobot: {start: [1, 1, 0], goal: [4, 2]}\ntime_limit: 3")
    models = ("--drive-model", VERSION_1 / "drive/drive.onnx", "--reach-model", VERSION_1 / "reach/reach.onnx")
    run_command("run", tmp_path / "scenario.yaml", *models, "--out", tmp_path, "--no-report", allowed_exit_codes=(1,))
    assert {row["state"] for row in read_rows(tmp_path / "trace.csv")} == {"drive"}


@pytest.mark.parametrize(
    ("policy", "suite", "option"),
    [
        ("reach", "reach", "--reach-model"),
        ("paper-reach",) * 2 + ("--reach-model",),
        ("wander", "paper", "--wander-model"),
    ],
)
def test_version_1_model_runs_in_its_suite(tmp_path, policy, suite, option):
    model_path = copy_training_run(policy, tmp_path) / f"{policy}.onnx"
    summary = json.loads(run_command("bench", suite, option, model_path, "--episodes", 1, "--json"))
    assert summary["episodes"] == 1


@pytest.mark.parametrize("policy", [*PPO_POLICIES, "wander"])
def test_version_1_checkpoint_exports_the_stored_weights(tmp_path, policy):
    directory = copy_training_run(policy, tmp_path)
    model_path = directory / f"{policy}.onnx"
    stored_weights = read_weights(model_path)
    model_path.unlink()
    run_command("train", policy, "--settings", directory / "settings.yaml", "--out", directory)
    assert read_weights(model_path) == stored_weights


@pytest.mark.parametrize(("policy", "added_steps"), [("drive", 256), ("wander", 10)])
def test_version_1_checkpoint_resumes_training(tmp_path, policy, added_steps):
    directory = copy_training_run(policy, tmp_path)
    total_steps = torch.load(directory / "checkpoint.pt")["steps"] + added_steps
    run_command("train", policy, "--settings", directory / "settings.yaml", "--steps", total_steps, "--out", directory)
    assert total_steps <= torch.load(directory / "checkpoint.pt")["steps"] < total_steps + 512


def test_version_1_detector_finds_the_same_arm(installed_backbone):
    output = run_command("detect", REPOSITORY / "docs" / "gazebo.jpg", "--json", "--detector", VERSION_1 / "hands.onnx")
    best_detection = json.loads(output)["detections"][0]
    assert best_detection["class"] == "arm"
    assert best_detection["point"] == pytest.approx([1169, 238], abs=15)
