"""`pepper-nav replay`."""

import math
import tempfile
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer
from pepper_model.errors import InputError
from rich.console import Console
from rich.progress import Progress

from pepper_cli.options import (
    CameraChoice,
    ConfigOption,
    DetectorModelOption,
    DriveModelOption,
    ResultDirectoryOption,
    handle_input_errors,
)

if TYPE_CHECKING:
    from pepper_evaluation.replay.config import ReplayConfig
    from pepper_runtime.config import StackConfig

MIN_CAMERA_HEIGHT_M = 0.1
MAX_CAMERA_HEIGHT_M = 3.0
MAX_CAMERA_PITCH_RAD = 1.2
MAX_LIDAR_OFFSET_M = 1.0
MAX_IMAGE_DELAY_S = 0.4
# A replay follows the recorded path. It neither plans nor recovers, and it does not move an arm.
UNUSED_CONFIG_SECTIONS = frozenset(
    {
        "arm_shield",
        "back_up",
        "base_placement",
        "inspection",
        "planner",
        "retry",
        "touch_gesture",
        "touch_eligibility",
        "unfreeze",
        "yielding",
    }
)

TopicOption = Annotated[
    str | None, typer.Option(metavar="TOPIC", help="Overrides the detected topic. `none` disables this input.")
]


def replay_recording(
    recording: Annotated[Path, typer.Argument(metavar="BAG", help="A ROS 1 bag, or a ROS 2 bag directory or file.")],
    output_directory: ResultDirectoryOption = Path("out/replay"),
    scan: TopicOption = None,
    depth: TopicOption = None,
    odom: TopicOption = None,
    joints: TopicOption = None,
    colour: TopicOption = None,
    commands: TopicOption = None,
    camera: Annotated[
        CameraChoice | None, typer.Option(help="The depth camera model.", show_default="inferred from the topic")
    ] = None,
    camera_pose: Annotated[
        tuple[float, float] | None,
        typer.Option(
            metavar="HEIGHT PITCH", help="The pose of a camera that is not on Pepper's head, in m and rad downward."
        ),
    ] = None,
    lidar_pose: Annotated[
        tuple[float, float, float] | None,
        typer.Option(metavar="X Y YAW", help="The pose of a lidar in the base frame, in m and rad."),
    ] = None,
    image_delay_s: Annotated[
        float, typer.Option("--image-delay", help="The time from a depth frame's capture to its stamp, in s.")
    ] = 0.0,
    drive_model: DriveModelOption = None,
    detector_model: DetectorModelOption = None,
    config_path: ConfigOption = None,
) -> None:
    """Run perception, the local map and the drive policy on a recording, and write a report. Does not need ROS."""
    from pepper_evaluation.replay.config import ReplayConfig

    topic_overrides = {
        "scan": scan,
        "depth": depth,
        "odom": odom,
        "joints": joints,
        "colour": colour,
        "commands": commands,
    }
    with handle_input_errors():
        _validate_sensor_options(camera_pose, lidar_pose, image_delay_s)
        config = ReplayConfig(
            camera=camera,
            camera_pose=camera_pose,
            lidar_pose=lidar_pose,
            image_delay_s=image_delay_s,
            drive_model=drive_model,
            detector_model=detector_model,
            stack_config=_load_replay_stack_config(config_path),
        )
        _run_replay(recording, topic_overrides, config, output_directory)


def _validate_sensor_options(
    camera_pose: tuple[float, float] | None, lidar_pose: tuple[float, float, float] | None, image_delay_s: float
) -> None:
    """Raise `InputError` for a value that is out of range or NaN."""
    if camera_pose:
        height_m, pitch_rad = camera_pose
        if not (MIN_CAMERA_HEIGHT_M <= height_m <= MAX_CAMERA_HEIGHT_M and abs(pitch_rad) < MAX_CAMERA_PITCH_RAD):
            raise InputError(
                f"--camera-pose: is {height_m:g} {pitch_rad:g}; give a height from {MIN_CAMERA_HEIGHT_M:g} to "
                f"{MAX_CAMERA_HEIGHT_M:g} m, and a pitch in radians, within {MAX_CAMERA_PITCH_RAD:g}"
            )
    if lidar_pose:
        x, y, yaw_rad = lidar_pose
        if not (math.hypot(x, y) <= MAX_LIDAR_OFFSET_M and abs(yaw_rad) <= math.tau):
            raise InputError(
                f"--lidar-pose: is {x:g} {y:g} {yaw_rad:g}; give a position within {MAX_LIDAR_OFFSET_M:g} m of the "
                "base's center, and a yaw in radians"
            )
    if not 0.0 <= image_delay_s <= MAX_IMAGE_DELAY_S:
        raise InputError(f"--image-delay: is {image_delay_s:g}; give from 0 to {MAX_IMAGE_DELAY_S:g} s")


def _load_replay_stack_config(config_path: Path | None) -> "StackConfig":
    """Load `--config`. Unused sections are a warning, so that a robot's file works, or an error if it has no others."""
    from pepper_runtime.config import load_stack_config

    config = load_stack_config(config_path)
    unused_sections = config.model_fields_set & UNUSED_CONFIG_SECTIONS
    if unused_sections:
        problem = f"--config: these sections of {config_path} have no effect on a replay: "
        problem += ", ".join(sorted(unused_sections))
        if unused_sections == config.model_fields_set:
            raise InputError(f"{problem}; the file has no others, so omit it")
        _print_warning(problem)
    return config


def _run_replay(
    recording: Path, topic_overrides: dict[str, str | None], config: "ReplayConfig", output_directory: Path
) -> None:
    """Replay the recording with a progress bar, write its files and print its summary."""
    from pepper_evaluation.replay.bag_reader import BagReader
    from pepper_evaluation.replay.config import resolve_config
    from pepper_evaluation.replay.player import Player
    from pepper_evaluation.replay.result_writer import write_replay_results
    from pepper_evaluation.replay.topic_selection import select_topics
    from pepper_model.io.atomic_write import check_writable
    from pepper_sim.reporting.result_writer import REPORT_FILE_NAME

    check_writable(output_directory)
    console = Console(stderr=True)
    with (
        Progress(console=console, transient=True, refresh_per_second=2, disable=not console.is_terminal) as progress,
        tempfile.TemporaryDirectory(prefix=".scratch-", dir=output_directory) as scratch_directory,
    ):
        task_id = progress.add_task("Detecting the topics", total=None)
        bag = BagReader(recording, Path(scratch_directory))
        topics = select_topics(bag, topic_overrides)
        player = Player(bag, topics, resolve_config(config, topics))
        progress.update(task_id, description="Replaying", total=player.duration_s)
        summary = write_replay_results(
            player, output_directory, lambda: progress.update(task_id, completed=player.now_s)
        )
    for warning in summary["warnings"]:
        _print_warning(warning)
    typer.echo(f"Replayed {summary['time_s']:.1f} s of {', '.join(topic.name for topic in topics.values())}")
    typer.echo(f"Wrote {output_directory / REPORT_FILE_NAME}")


def _print_warning(text: str) -> None:
    typer.echo(f"warning: {text}", err=True)
