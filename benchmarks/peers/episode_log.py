"""The JSON Lines file that `run.py` appends to and `compare.py` reads. Each line is one episode."""

import json
from dataclasses import asdict
from pathlib import Path

from pepper_evaluation.types import EpisodeMetrics

# The fields of `EpisodeMetrics` that have another name in the file.
KEYS_BY_FIELD = {"success_metrics": "measures", "episode_metrics": "means"}
FIELDS_BY_KEY = {key: field for field, key in KEYS_BY_FIELD.items()}


def format_episode(suite: str, metrics: EpisodeMetrics) -> str:
    """Return the line of one episode, without a line break."""
    row = {KEYS_BY_FIELD.get(field, field): value for field, value in asdict(metrics).items()}
    return json.dumps({"suite": suite, **row})


def read_episodes(log_path: Path) -> list[tuple[str, EpisodeMetrics]]:
    """Return the suite and the metrics of each episode in the file."""
    episodes = []
    for line in log_path.read_text().splitlines():
        fields = {FIELDS_BY_KEY.get(key, key): value for key, value in json.loads(line).items()}
        suite = fields.pop("suite")
        episodes.append((suite, EpisodeMetrics(**fields)))
    return episodes
