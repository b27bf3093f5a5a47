"""The configuration of a benchmark run, and the metrics of one of its episodes."""

from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Literal

from pepper_model.robot.sensors import CameraName
from pepper_runtime.options import StackOptions
from pepper_sim.episodes.result import EpisodeResult
from pepper_sim.episodes.runner import StepObserver, run_episode
from pepper_sim.physics.arm_contacts import Touch
from pepper_sim.physics.parameters import LINK_PRESETS
from pepper_sim.reporting.result_writer import run_and_write_results
from pepper_sim.scenarios.scene import Scene

# The values of --recovery: every recovery step, only waiting, waiting and speech, or the reach paper's fixed gesture.
RecoveryMode = Literal["ladder", "none", "speech", "paper"]


@dataclass(frozen=True)
class BenchmarkConfig:
    """The system under test and its conditions.

    Attributes:
        options: The navigation stack's options. `latency_s` is replaced by that of `link`.
        recovery: The recovery steps that the `unfreeze` and `no-touch` suites use.
        camera: The depth camera. None leaves the choice to the suite.
        use_inverse_kinematics: Whether the reach suites use damped least squares in place of the reach policy.
        link: The quality of the link to the robot, as a key of `LINK_PRESETS`.
        data_directory: The external data sets: building maps, BARN's worlds and pedestrian tracks.
        report_directory: Where to write the episode's report. None writes nothing.
    """

    options: StackOptions = field(default_factory=StackOptions)
    recovery: RecoveryMode = "ladder"
    camera: CameraName | None = None
    use_inverse_kinematics: bool = False
    link: str = "nominal"
    data_directory: Path = Path()
    report_directory: Path | None = None

    def run_episode(self, scene: Scene, seed: int, observer: StepObserver) -> EpisodeResult:
        """Simulate one episode. A subclass overrides this to measure another navigation system."""
        parameters = LINK_PRESETS[self.link]
        camera = self.camera or "stock"
        options = replace(self.options, latency_s=parameters.latency_s + parameters.latency_jitter_s)
        if self.report_directory:
            return run_and_write_results(
                scene, seed, options, self.report_directory, True, camera, parameters, observer
            )
        return run_episode(scene, seed, options, observer, parameters, camera)


@dataclass(frozen=True)
class EpisodeMetrics:
    """The measurements of one episode. The keys of the metrics are those of `bench --json`.

    Attributes:
        seed: The episode's seed.
        outcome: A value of `EpisodeOutcome`. "arrived" is success, by the suite's own definition.
        success_metrics: Summarized by their medians over the successful episodes.
        episode_metrics: Summarized by their means over all episodes that have them.
        groups: The subsets of the suite that the episode belongs to, each of which is also summarized separately.
        touches: The arm's contacts, or None if the suite does not measure them.
    """

    seed: int
    outcome: str
    success_metrics: dict[str, float] = field(default_factory=dict)
    episode_metrics: dict[str, float] = field(default_factory=dict)
    groups: tuple[str, ...] = ()
    touches: list[Touch] | None = None
