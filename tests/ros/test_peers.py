"""Nav2's controllers, as the benchmarks run them."""

import json
import subprocess
import sys
from pathlib import Path

import pytest
from launch_process import requires_nav2

pytestmark = requires_nav2
PEERS_DIRECTORY = Path(__file__).parents[2] / "benchmarks" / "peers"
EPISODE_ARGUMENTS = ["--suites", "clutter", "--seed", "100010", "--episodes", "1", "--jobs", "1"]


@pytest.mark.parametrize("peer", ["mppi", "dwb"])
def test_peer_run_twice_logs_one_arrival_at_base_speed(tmp_path, peer):
    log_path = tmp_path / "run.jsonl"
    command = [sys.executable, "run.py", f"{peer}.yaml", "--out", log_path, *EPISODE_ARGUMENTS]
    for _ in range(2):
        subprocess.run(command, cwd=PEERS_DIRECTORY, check=True, timeout=400)

    episodes = [json.loads(line) for line in log_path.read_text().splitlines()]
    assert len(episodes) == 1
    assert episodes[0]["outcome"] == "arrived"
    mean_speed_mps = episodes[0]["measures"]["path_m"] / episodes[0]["measures"]["time_s"]
    assert 0.3 < mean_speed_mps < 0.5
