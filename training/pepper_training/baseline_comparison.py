"""Evaluation of a new model and of the default one on the same episodes."""

import json
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple

from pepper_evaluation.runner import SUITES
from pepper_evaluation.suites.navigation import evaluate_scene
from pepper_evaluation.summary import summarize_episodes
from pepper_evaluation.types import BenchmarkConfig, EpisodeMetrics
from pepper_model.io.atomic_write import replace_files
from pepper_policies.learned.onnx_policy import DEFAULT_WEIGHTS_DIRECTORY
from pepper_runtime.options import StackOptions
from pepper_sim.generators.map_routes import generate_map_route_scene
from pepper_sim.generators.random_streams import create_evaluation_rng

from pepper_training.config import DriveConfig, TrainingConfig

FIRST_SEED = 100_000  # Above the seeds of the published benchmark results.
COMPARISON_FILE_NAME = "comparison.json"


class Baseline(NamedTuple):
    """The suite that evaluates a policy, the default model that it would replace, and the options that select one."""

    suite: str
    default_file_name: str
    create_options: Callable[[Path], StackOptions]


BASELINES = {
    "drive": Baseline("clutter", "drive.onnx", lambda path: StackOptions(drive_model=path)),
    "reach": Baseline("reach", "reach.onnx", lambda path: StackOptions(reach_model=path)),
    "paper-reach": Baseline("paper-reach", "reach.onnx", lambda path: StackOptions(reach_model=path)),
    "wander": Baseline("paper", "wander.onnx", lambda path: StackOptions(wander_model=path)),
}


def compare_with_default_model(config: TrainingConfig, model_path: Path) -> dict[str, dict[str, Any]]:
    """Return the summaries of the `new` and the `shipped` model, and write them beside `model_path`.

    If `config.compared_episodes` is 0, the result is empty and an earlier comparison file is deleted.
    """
    baseline = BASELINES[config.policy]
    suite = baseline.suite
    run_episode: Callable[[BenchmarkConfig, int], EpisodeMetrics] = SUITES[suite]
    if isinstance(config, DriveConfig) and config.maps:
        suite = "your maps"
        run_episode = partial(_run_map_episode, config.maps)
    seeds = range(FIRST_SEED, FIRST_SEED + config.compared_episodes)
    summaries = {}
    for name, path in {"new": model_path, "shipped": DEFAULT_WEIGHTS_DIRECTORY / baseline.default_file_name}.items():
        if seeds and path.exists():
            benchmark_config = BenchmarkConfig(baseline.create_options(path))
            episodes = [run_episode(benchmark_config, seed) for seed in seeds]
            summaries[name] = {"suite": suite, "seed": FIRST_SEED} | summarize_episodes(episodes)
    content = json.dumps(summaries, indent=2) + "\n" if summaries else None
    replace_files(model_path.parent, {COMPARISON_FILE_NAME: content})
    return summaries


def _run_map_episode(map_paths: tuple[Path, ...], config: BenchmarkConfig, seed: int) -> EpisodeMetrics:
    scene = generate_map_route_scene(map_paths[seed % len(map_paths)], create_evaluation_rng(seed))
    return evaluate_scene(scene, config, seed)
