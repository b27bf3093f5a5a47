import csv
import json

from pepper_runtime.options import StackOptions
from pepper_sim.reporting.result_writer import run_and_write_results
from support.scenes import create_room_scene


def run_short_episode(output_directory, with_report):
    return run_and_write_results(
        create_room_scene(time_limit=1), 3, StackOptions(), output_directory, with_report, "stock"
    )


def test_run_and_write_results_writes_the_result_and_one_trace_row_per_step(tmp_path):
    result = run_short_episode(tmp_path, with_report=False)
    document = json.loads((tmp_path / "result.json").read_text())
    rows = list(csv.reader((tmp_path / "trace.csv").read_text().splitlines()))
    assert document["format_version"] == 1
    assert document["outcome"] == "timeout"
    assert document["min_clearance_m"] == round(result.min_clearance_m, 4)
    assert document["simulator"] == "built-in"
    assert rows[0] == ["t", "x", "y", "yaw", "state", "vx", "vy", "wz", "clearance"]
    assert [row[0] for row in rows[1:]] == [f"{step / 10:.4f}" for step in range(1, 11)]


def test_run_and_write_results_without_a_report_deletes_an_earlier_one(tmp_path):
    run_short_episode(tmp_path, with_report=True)
    assert (tmp_path / "report.html").exists()
    run_short_episode(tmp_path, with_report=False)
    assert not (tmp_path / "report.html").exists()
