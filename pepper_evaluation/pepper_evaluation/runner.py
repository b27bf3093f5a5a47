"""The table of benchmark suites, and the process pool that runs their episodes."""

import multiprocessing
import os
import threading
from collections.abc import Callable, Iterator
from concurrent.futures import ProcessPoolExecutor
from dataclasses import replace
from functools import partial
from pathlib import Path

import cv2
from pepper_sim.episodes.result import EpisodeOutcome

from pepper_evaluation.suites.navigation import SCENE_FACTORIES, run_navigation_episode
from pepper_evaluation.suites.reach import run_reach_episode
from pepper_evaluation.suites.unfreeze import run_no_touch_episode, run_unfreeze_episode
from pepper_evaluation.suites.wander import run_wander_episode
from pepper_evaluation.types import BenchmarkConfig, EpisodeMetrics

# Each function runs the episode with the given seed.
SUITES: dict[str, Callable[[BenchmarkConfig, int], EpisodeMetrics]] = {
    **{suite: partial(run_navigation_episode, suite) for suite in SCENE_FACTORIES},
    "paper": run_wander_episode,
    "reach": run_reach_episode,
    "paper-reach": partial(run_reach_episode, use_paper_protocol=True),
    "unfreeze": run_unfreeze_episode,
    "no-touch": run_no_touch_episode,
}


def run_suite(
    suite: str, config: BenchmarkConfig, seeds: range, job_count: int, output_directory: Path | None = None
) -> Iterator[EpisodeMetrics]:
    """Yield the metrics of one episode per seed, in the order of `seeds`. No episode is excluded.

    Args:
        suite: A key of `SUITES`.
        config: The system under test.
        seeds: It must not be empty.
        job_count: The number of processes. The results do not depend on it.
        output_directory: If given, each failed episode is run again to write its report to a subdirectory.
    """
    run_seed = partial(_run_episode, suite, config, output_directory)
    yield run_seed(seeds[0])  # The first episode runs alone, so that the kernels are compiled only once.
    if job_count == 1:
        yield from map(run_seed, seeds[1:])
        return
    pool = ProcessPoolExecutor(job_count, multiprocessing.get_context("spawn"), _initialize_worker)
    try:
        yield from pool.map(run_seed, seeds[1:], chunksize=2)
    finally:
        pool.shutdown(cancel_futures=True)


def _run_episode(suite: str, config: BenchmarkConfig, output_directory: Path | None, seed: int) -> EpisodeMetrics:
    metrics = SUITES[suite](config, seed)
    if output_directory and metrics.outcome != EpisodeOutcome.ARRIVED:
        SUITES[suite](replace(config, report_directory=output_directory / f"{suite}-{seed}"), seed)
    return metrics


def _initialize_worker() -> None:
    cv2.setNumThreads(1)
    threading.Thread(target=_terminate_with_parent, daemon=True).start()


def _terminate_with_parent() -> None:
    """Exit when the parent process does. If the parent is killed, a worker would otherwise wait forever."""
    parent = multiprocessing.parent_process()
    assert parent is not None
    parent.join()
    os._exit(1)
