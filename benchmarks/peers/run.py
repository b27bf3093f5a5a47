"""Runs a peer, or pepper-nav, on the navigation suites. Episodes are appended to a file, from which a run resumes."""

import argparse
import multiprocessing
import os
from concurrent.futures import ProcessPoolExecutor, as_completed
from pathlib import Path

import cv2
from episode_log import format_episode, read_episodes
from pepper_evaluation.suites.navigation import SCENE_FACTORIES, run_navigation_episode
from pepper_evaluation.types import BenchmarkConfig

DEFAULT_SUITES = ["clutter", "buildings", "barn", "crowd", "dense-crowd", "hazards"]
JOBS_PER_CORE = 4  # A peer runs no faster than real time, so one job does not saturate a core.


def parse_arguments() -> argparse.Namespace:
    """Parse the command line."""
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument(
        "parameters", type=Path, nargs="*", help="mppi.yaml or dwb.yaml, then overrides; none for pepper-nav"
    )
    parser.add_argument("--out", type=Path, required=True)
    parser.add_argument("--suites", nargs="+", choices=SCENE_FACTORIES, default=DEFAULT_SUITES)
    parser.add_argument("--episodes", type=int, default=52)
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--data", type=Path, default=os.environ.get("PEPPER_NAV_DATA", "../shared/data"))
    parser.add_argument(
        "--jobs", type=int, default=JOBS_PER_CORE * (os.cpu_count() or 1), help="A peer runs no faster than real time"
    )
    return parser.parse_args()


def create_config(data_directory: Path, parameter_paths: list[Path]) -> BenchmarkConfig:
    """Return the configuration of the peer with these Nav2 parameter files, or of pepper-nav if there are none."""
    if not parameter_paths:
        return BenchmarkConfig(data_directory=data_directory)
    from peer import PeerBenchmarkConfig  # Imported here, because only the peers need ROS.

    return PeerBenchmarkConfig(data_directory=data_directory, parameter_paths=tuple(parameter_paths))


def main() -> None:
    """Run the episodes that the output file does not contain yet."""
    arguments = parse_arguments()
    config = create_config(arguments.data, arguments.parameters)
    seeds = range(arguments.seed, arguments.seed + arguments.episodes)
    arguments.out.parent.mkdir(parents=True, exist_ok=True)
    with (
        arguments.out.open("a") as log,
        ProcessPoolExecutor(arguments.jobs, multiprocessing.get_context("spawn"), cv2.setNumThreads, (1,)) as pool,
    ):
        completed_episodes = {(suite, metrics.seed) for suite, metrics in read_episodes(arguments.out)}
        suites_by_future = {
            pool.submit(run_navigation_episode, suite, config, seed): suite
            for suite in arguments.suites
            for seed in seeds
            if (suite, seed) not in completed_episodes
        }
        for future in as_completed(suites_by_future):
            print(format_episode(suites_by_future[future], future.result()), file=log, flush=True)


if __name__ == "__main__":
    main()
