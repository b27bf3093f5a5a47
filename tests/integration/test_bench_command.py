"""The driving suites through `pepper-nav bench`."""

import json

import pytest
from support.command_line import run_command

DEVELOPMENT_SEED = 200_000


def run_bench(*arguments):
    return run_command("bench", *arguments, "--jobs", 1, "--seed", DEVELOPMENT_SEED)


def test_bench_wifi_conditions_are_slower_and_social_metrics_are_reported():
    nominal = json.loads(run_bench("crossing", "--episodes", 2, "--json", "--conditions", "nominal").stdout)
    wifi = json.loads(run_bench("crossing", "--episodes", 2, "--json", "--conditions", "wifi").stdout)
    assert {"person_clearance_m", "near_people_s", "jerk_mps3", "shield_share"} <= nominal["medians"].keys()
    assert wifi["conditions"] == "wifi"
    assert wifi["medians"]["time_s"] > nominal["medians"]["time_s"]


def test_bench_output_directory_gets_report_for_each_failure(tmp_path):
    result = run_bench("crossing", "--episodes", 8, "--json", "--controller", "path", "--no-shield", "--out", tmp_path)
    failures = json.loads(result.stdout)["failures"]
    assert failures
    reported_outcomes = {
        report.parent.name: json.loads(report.with_name("result.json").read_text())["outcome"]
        for report in tmp_path.glob("*/report.html")
    }
    assert reported_outcomes == {f"crossing-{seed}": outcome for seed, outcome in failures.items()}


@pytest.mark.parametrize("suite", ["buildings", "barn", "crowd", "dense-crowd"])
def test_bench_missing_data_names_directory(tmp_path, suite):
    result = run_bench(suite, "--data", tmp_path)
    assert result.exit_code == 2
    assert str(tmp_path) in result.stderr
