import os

import pytest
from pepper_runtime.recording.schema import STATE_TOPIC, Entry
from pepper_runtime.recording.writer_process import save_recording

ENTRIES = [Entry(1.0, STATE_TOPIC, "drive")]


def test_save_recording_over_limit_deletes_only_oldest_recordings(tmp_path):
    recordings = [save_recording(ENTRIES, tmp_path, 10**6, "abort")]
    size_bytes = recordings[0].stat().st_size
    other_files = {
        tmp_path / "renamed-recording.mcap": recordings[0].read_bytes(),
        tmp_path / "pepper-nav-20200101-000000-000000-stop.mcap": bytes(10 * size_bytes),
        tmp_path / "pepper-nav-20200101-000000-000001-stop.mcap": b"",
    }
    for path, content in other_files.items():
        path.write_bytes(content)
    symlink = tmp_path / "pepper-nav-20200101-000000-000002-stop.mcap"
    symlink.symlink_to("renamed-recording.mcap")
    for modification_time_s in range(3):
        os.utime(recordings[-1], (modification_time_s, modification_time_s))
        recordings.append(save_recording(ENTRIES, tmp_path, round(2.5 * size_bytes), "abort"))
    assert set(tmp_path.iterdir()) == {*other_files, symlink, *recordings[-2:]}


def test_save_recording_larger_than_limit_raises_and_deletes_nothing(tmp_path):
    recording = save_recording(ENTRIES, tmp_path, 10**6, "abort")
    with pytest.raises(OSError, match="recording_limit_mb"):
        save_recording(ENTRIES, tmp_path, recording.stat().st_size // 2, "abort")
    assert list(tmp_path.iterdir()) == [recording]
