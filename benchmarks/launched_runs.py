"""Runs scenarios under Nav2 through `ros2 launch`, and summarizes them. An interrupted run resumes.

python benchmarks/launched_runs.py gazebo clutter localisation:=simulated --episodes 50 --out out/gazebo/clutter
"""

import argparse
import json
import os
import re
import statistics
import subprocess
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from pathlib import Path
from typing import Any

import yaml
from pepper_sim.generators.rooms import generate_clutter_scene

ROS_DOMAIN_COUNT = 200  # Concurrent episodes run in different domains.


def launch_episode(options: argparse.Namespace, seed: int, output_directory: Path, log_path: Path) -> None:
    """Run one episode, and block until its launch has ended."""
    output_directory.mkdir(parents=True, exist_ok=True)
    scenario = options.scenario
    if scenario == "clutter":
        scenario = output_directory / f"clutter-{seed}.yaml"
        scenario.write_text(yaml.safe_dump(generate_clutter_scene(seed).scenario.model_dump(mode="json")))
    launch_arguments = [f"scenario:={scenario}", f"seed:={seed}", f"out:={output_directory}", *options.arguments]
    command = ["ros2", "launch", "pepper_bringup", f"{options.simulator}.launch.py", *launch_arguments]
    environment = os.environ | {"ROS_DOMAIN_ID": str(1 + seed % ROS_DOMAIN_COUNT)}
    with log_path.open("w") as log:
        subprocess.run(command, env=environment, stdin=subprocess.DEVNULL, stdout=log, stderr=log, check=False)


def collect_result(options: argparse.Namespace, seed: int) -> dict[str, Any]:
    """Return an episode's `result.json` and its `real_time_factor`. The episode is run only if it has no result."""
    output_directory = options.out / str(seed)
    log_path = output_directory / "launch.log"
    result_path = output_directory / "result.json"
    if not result_path.exists():
        launch_episode(options, seed, output_directory, log_path)
    factor_match = re.search(r"([\d.]+) times real time", log_path.read_text())
    if not (factor_match and result_path.exists()):
        raise SystemExit(f"seed {seed} did not finish; see {log_path}")
    return json.loads(result_path.read_text()) | {"real_time_factor": float(factor_match[1])}


def summarize_results(results: list[dict[str, Any]]) -> dict[str, Any]:
    """Return the outcomes, the contacts and the times of all episodes."""
    touches = [touch for result in results for touch in result["touches"]]
    return {
        "outcomes": Counter(result["outcome"] for result in results),
        "failed_seeds": [result["seed"] for result in results if result["outcome"] != "arrived"],
        "arrived_after_a_touch": sum(1 for result in results if result["outcome"] == "arrived" and result["touches"]),
        "touches": Counter(touch["part"] for touch in touches),
        "fastest_touch_mps": max((touch["speed_mps"] for touch in touches), default=None),
        "walked_into": sum(result["walked_into"] for result in results),
        "least_clearance_m": min(result["min_clearance_m"] for result in results),
        "median_time_s": statistics.median(result["time_s"] for result in results),
        "least_real_time_factor": min(result["real_time_factor"] for result in results),
    }


def main() -> None:
    """Run the episodes, and print their summary as JSON."""
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("simulator", choices=("gazebo", "sim"))
    parser.add_argument("scenario", help="clutter, or a scenario")
    parser.add_argument("arguments", nargs="*", help="further launch arguments")
    parser.add_argument("--episodes", type=int, default=10)
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--jobs", type=int, default=1)
    parser.add_argument("--out", type=Path, required=True)
    options = parser.parse_args()
    seeds = range(options.seed, options.seed + options.episodes)
    with ThreadPoolExecutor(options.jobs) as pool:
        results = list(pool.map(partial(collect_result, options), seeds))
    print(json.dumps(summarize_results(results), indent=2))


if __name__ == "__main__":
    main()
