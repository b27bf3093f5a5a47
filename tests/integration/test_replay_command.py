"""`pepper-nav replay` and its output files."""

import csv
import json
import re
import subprocess
import sys
from dataclasses import replace
from types import SimpleNamespace

import cv2
import numpy as np
import pytest
from pepper_runtime.recording.message_factory import create_header
from pepper_runtime.recording.schema import METADATA_TOPIC, SLOWED_BY_TOPIC, STATE_TOPIC, Entry
from support.bags import (
    NON_IMAGE_TOPICS,
    START_TIME_S,
    create_compressed_image,
    create_text_entry,
    filter_entries,
    get_storage_file,
    record_table_approach,
    write_test_bag,
)
from support.command_line import run_command
from support.detector_models import write_constant_yolo_model

MARKUP_TEXT = '=1+1,"</script><b>'


def run_replay(*arguments):
    return run_command("replay", *arguments)


def read_trace(output_directory):
    return list(csv.DictReader((output_directory / "trace.csv").read_text().splitlines()))


@pytest.fixture(scope="module")
def truncated_replay(tmp_path_factory):
    """The outputs for half of a bag that has one color image, and markup in its status texts."""
    directory = tmp_path_factory.mktemp("truncated")
    jpeg = cv2.imencode(".jpg", np.zeros((120, 160, 3), np.uint8))[1].tobytes()
    color_image = create_compressed_image(create_header(0.0), "jpeg", jpeg)
    entries = [
        *record_table_approach()[0],
        create_text_entry(0.5, STATE_TOPIC, MARKUP_TEXT),
        create_text_entry(0.5, SLOWED_BY_TOPIC, MARKUP_TEXT),
        Entry(START_TIME_S + 0.5, "/camera/front/image_raw/compressed", color_image),
    ]
    file = get_storage_file(write_test_bag(directory, sorted(entries, key=lambda entry: entry.time_s)))
    file.write_bytes(file.read_bytes()[: file.stat().st_size // 2])
    one_hand = np.pad([[32], [16], [20], [20], [0.9]], ((0, 0), (0, 19)))
    model_path = write_constant_yolo_model(directory / "hands.onnx", one_hand, "{0: 'hand'}")
    output_directory = directory / "out"
    result = run_replay(file, "--out", output_directory, "--detector", model_path)
    assert result.exit_code == 0, result.output
    page = (output_directory / "report.html").read_text()
    return SimpleNamespace(
        stderr=result.stderr,
        file_names=sorted(path.name for path in output_directory.iterdir()),
        summary=json.loads((output_directory / "result.json").read_text()),
        rows=read_trace(output_directory),
        page=page,
        frames=json.loads(re.search(r'application/json">(.*)</script>', page)[1])["frames"],
    )


def test_replay_truncated_bag_writes_three_files(truncated_replay):
    assert truncated_replay.file_names == ["report.html", "result.json", "trace.csv"]
    assert len(truncated_replay.rows) == truncated_replay.summary["steps"]
    assert 15 < len(truncated_replay.rows) < 25


def test_replay_truncated_bag_is_reported_everywhere(truncated_replay):
    assert "truncated" in truncated_replay.stderr
    assert truncated_replay.summary["truncated"] is True
    assert "is truncated" in truncated_replay.page


def test_replay_color_image_is_passed_to_detector(truncated_replay):
    assert truncated_replay.summary["detections"] == {"hand": 1, "arm": 0}
    assert truncated_replay.rows[8]["hands"] == "1"


def test_replay_recorded_markup_stays_text(truncated_replay):
    assert truncated_replay.rows[-1]["recorded_state"] == f"'{MARKUP_TEXT}"
    assert truncated_replay.page.count("</script>") == 2
    assert truncated_replay.frames[-1]["recorded_slowed_by"] == MARKUP_TEXT


def test_replay_report_has_no_external_links(truncated_replay):
    assert "http" not in truncated_replay.page.split("<img")[0]


@pytest.mark.parametrize("key", ["laser", "depth", "depth_image", "color_image", "detections"])
def test_replay_report_frame_has_sensor_data(truncated_replay, key):
    assert truncated_replay.frames[4][key]


def test_replay_ambiguous_topics_are_listed(tmp_path):
    entries = filter_entries(*NON_IMAGE_TOPICS)[:9]
    entries = [entry._replace(topic=f"/{robot}{entry.topic}") for entry in entries for robot in ("a", "b")]
    result = run_replay(write_test_bag(tmp_path, entries), "--out", tmp_path / "out")
    assert result.exit_code == 2
    assert re.search(r"--scan TOPIC.*\n  /a/laser \(sensor_msgs/msg/LaserScan, 3 messages\)\n  /b/laser", result.output)


def test_replay_bad_input_exits_with_2_and_keeps_earlier_results(tmp_path):
    output_directory = tmp_path / "out"
    output_directory.mkdir()
    (output_directory / "report.html").write_text("earlier")
    (tmp_path / "notes.bag").write_text("not a bag at all")
    frame = filter_entries("image_raw")[0]
    too_wide_frame = frame._replace(value=replace(frame.value, width=9000))
    incomplete_frame = frame._replace(value=replace(frame.value, height=240))
    later_version = create_text_entry(0.1, METADATA_TOPIC, '{"format_version": 2}')
    paths_by_message = {
        "No such file": tmp_path / "missing.bag",
        "not a ROS 1 bag": tmp_path / "notes.bag",
        "it holds no bag": output_directory,
        "is 9000x120, but images must be": write_test_bag(tmp_path, [too_wide_frame], name="a"),
        "fewer bytes": write_test_bag(tmp_path, [incomplete_frame], name="b"),
        "update pepper-nav": write_test_bag(tmp_path, [frame, later_version], name="c"),
    }
    for expected_message, path in paths_by_message.items():
        result = run_replay(path, "--out", output_directory)
        assert result.exit_code == 2, result.output
        assert expected_message in result.output
    assert [path.read_text() for path in output_directory.iterdir()] == ["earlier"]


def test_replay_sample_bag_of_manual_shows_recorded_and_replayed_motion(tmp_path, pytestconfig):
    script = pytestconfig.rootpath / "benchmarks" / "sample_bag.py"
    subprocess.run([sys.executable, script, tmp_path / "sample", "2"], check=True)
    result = run_replay(tmp_path / "sample", "--out", tmp_path / "out")
    assert result.exit_code == 0, result.output
    rows = read_trace(tmp_path / "out")
    assert len(rows) >= 19
    assert np.hypot(*(float(rows[-1][axis]) - float(rows[0][axis]) for axis in "xy")) > 0.05
    assert max(float(row["recorded_vx"] or 0.0) for row in rows) > 0.05
    assert max(float(row["command_vx"]) for row in rows) > 0.05
