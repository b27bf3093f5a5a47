"""Plots runs of `pepper-nav train wander` as in Figure 5 of the collision-avoidance paper.

python benchmarks/paper_curves.py FIGURE.png RUN...

Each curve shows the mean and the standard deviation over seeds.
"""

import sys
from collections import defaultdict
from pathlib import Path

import numpy as np
import yaml
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from pepper_model.jit.record import Array

EXPERIMENT_LABELS = {1: "1: local map", 2: "2: raw ranges", 3: "3: depth and local map, with tables"}
# The keys are columns of validation.csv.
METRIC_LABELS = {"R": "R", "V": "V (m/s)", "success": "lasts 500 steps", "covered_m2": "floor covered (m²)"}


def load_curves(run_directories: list[Path]) -> dict[int, list[Array]]:
    """Return each run's `validation.csv` as a structured array, grouped by experiment."""
    curves_by_experiment = defaultdict(list)
    for directory in run_directories:
        experiment = yaml.safe_load((directory / "settings.yaml").read_text())["experiment"]
        curve = np.genfromtxt(directory / "validation.csv", delimiter=",", names=True, ndmin=1)
        curves_by_experiment[experiment].append(curve)
    return curves_by_experiment


def plot_experiment(axes: Axes, metric: str, experiment: int, curves: list[Array]) -> None:
    """Plot the mean and the standard deviation of `metric`, up to the end of the shortest curve."""
    row_count = min(map(len, curves))
    rows = np.array([curve[:row_count] for curve in curves])
    thousands_of_steps = rows["steps"][0] / 1000
    mean = rows[metric].mean(axis=0)
    std = rows[metric].std(axis=0)
    axes.plot(thousands_of_steps, mean, ".-", label=f"{EXPERIMENT_LABELS[experiment]}; seeds: {len(curves)}")
    axes.fill_between(thousands_of_steps, mean - std, mean + std, alpha=0.2)


def main() -> None:
    """Save a figure with one panel per metric."""
    curves_by_experiment = load_curves([Path(argument) for argument in sys.argv[2:]])
    figure = Figure(figsize=(12, 3), layout="constrained")
    for axes, (metric, label) in zip(figure.subplots(1, len(METRIC_LABELS)), METRIC_LABELS.items(), strict=True):
        for experiment, curves in sorted(curves_by_experiment.items()):
            plot_experiment(axes, metric, experiment, curves)
        axes.set(xlabel="thousands of steps", ylabel=label)
    figure.legend(*axes.get_legend_handles_labels(), loc="outside upper center", ncols=3, frameon=False)
    figure.savefig(sys.argv[1], dpi=85)


if __name__ == "__main__":
    main()
